import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { TfwaveError } from '../../domain/errors.js';
import { type Engine, providerAddress } from '../../domain/provider-address.js';
import { parseHcl } from '../hcl/parse-hcl.js';
import { type Item, literalOf, select } from '../hcl/syntax.js';
import { ifAbsent } from '../hcl/tree-paths.js';

type Env = Record<string, string | undefined>;

const textOf = (file: string) => readFile(file, 'utf8').catch(ifAbsent(undefined));
const namesIn = (directory: string) => readdir(directory).catch(ifAbsent<string[]>([]));

/** The CLI configuration files, where the engine looks for them. */
async function configTexts(engine: Engine, env: Env): Promise<string[]> {
  const named = env.TF_CLI_CONFIG_FILE || env.TERRAFORM_CONFIG;
  if (named) return [(await textOf(named)) ?? ''];
  const home = env.HOME ?? '';
  const xdg = engine === 'tofu' && env.XDG_CONFIG_HOME ? [join(env.XDG_CONFIG_HOME, 'opentofu')] : [];
  const main = [
    ...(engine === 'tofu' ? [join(home, '.tofurc')] : []),
    join(home, '.terraformrc'),
    ...xdg.map((directory) => join(directory, 'tofurc')),
  ];
  const texts = [(await Promise.all(main.map(textOf))).find((text) => text !== undefined) ?? ''];
  for (const directory of [join(home, '.terraform.d'), ...xdg]) {
    for (const name of await namesIn(directory)) {
      if (name.endsWith('.tfrc')) texts.push((await textOf(join(directory, name))) ?? '');
    }
  }
  return texts;
}

/** Without a `provider_installation` block, these directories serve the providers that they hold. */
async function impliedMirrors(source: string, env: Env): Promise<string[]> {
  const home = env.HOME ?? '';
  const data = [
    env.XDG_DATA_HOME || join(home, '.local/share'),
    ...(env.XDG_DATA_DIRS || '/usr/local/share:/usr/share').split(':'),
  ];
  const directories = [
    join(home, '.terraform.d/plugins'),
    join(home, 'Library/Application Support/io.terraform/plugins'),
    '/Library/Application Support/io.terraform/plugins',
    ...data.flatMap((directory) => [join(directory, 'terraform/plugins'), join(directory, 'opentofu/plugins')]),
  ];
  const held = await Promise.all(directories.map((directory) => namesIn(join(directory, source))));
  return directories.filter((_, index) => held[index]?.length);
}

function serves(method: Item, source: string, engine: Engine): boolean {
  const [host] = providerAddress('any', engine).split('/');
  const matches = ({ literal = '' }: Item) => {
    const pattern = literal.toLowerCase().split('/');
    const parts = source.split('/');
    return (pattern.length === 2 ? [host, ...pattern] : pattern).every((part, i) => part === '*' || part === parts[i]);
  };
  const include = select(method.children, 'include');
  return (include.length === 0 || include.some(matches)) && !select(method.children, 'exclude').some(matches);
}

/**
 * `providers lock` ignores the CLI configuration, so this gives the flags that send it to each place where `init` would
 * look. No flag means the registry, which is listed only if the configuration allows it.
 */
export async function mirrorFlags(source: string, engine: Engine, env: Env): Promise<string[][]> {
  const configs = await Promise.all(
    (await configTexts(engine, env)).map((text) => parseHcl(text, { quotedNames: true })),
  );
  const installation = configs.flatMap(({ items }) => select(items, 'provider_installation'));
  if (installation.length === 0) {
    // A configuration that cannot be read may forbid the registry.
    if (configs.some(({ errorLine }) => errorLine !== undefined)) return [];
    const implied = await impliedMirrors(source, env);
    return implied.length === 0 ? [[]] : implied.map((directory) => [`-fs-mirror=${directory}`]);
  }
  const methods = installation.flatMap(({ children }) => children);
  if (select(methods, 'dev_overrides', '*').some(({ key }) => providerAddress(key, engine) === source)) {
    throw new TfwaveError(
      'provider-overridden',
      `The worker's CLI configuration has a dev_overrides entry for ${source}, so no plan would use the locked version.`,
      'Remove that entry, or point TF_CLI_CONFIG_FILE at another file, and start the worker again.',
    );
  }
  return methods
    .filter((method) => serves(method, source, engine))
    .flatMap((method) => {
      if (method.key === 'filesystem_mirror') return [[`-fs-mirror=${literalOf(method, 'path')}`]];
      if (method.key === 'network_mirror') return [[`-net-mirror=${literalOf(method, 'url')}`]];
      return method.key === 'direct' ? [[]] : [];
    });
}
