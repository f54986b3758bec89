import { posix, resolve } from 'node:path';
import { sameProvider } from '../../domain/provider-address.js';
import { isWithin } from '../../domain/terraform/files.js';
import { withoutCredentials } from '../../domain/url-credentials.js';
import {
  evaluate,
  isKnown,
  lazily,
  type Members,
  memberOf,
  membersOf,
  settingsIn,
  textOf,
  UNKNOWN,
  type Value,
} from './evaluate.js';
import { type Body, blocksOf, bodyParser } from './expressions.js';
import { type Backend, factsOf } from './file-facts.js';
import { DOWNLOADED } from './find-roots.js';
import { type ConfigFile, configNames, providersOf } from './read-module.js';
import { followLinks } from './tree-paths.js';
import { type Config, openUnit, UNIT_FILE, type UnitFiles } from './unit-config.js';

/** Paths are relative to the repository. */
export interface Unit {
  /** `base` is what Terragrunt copies: the part before `//`. A source that only a run can tell is `remote`. */
  source: { local: string; base: string } | { remote: string } | undefined;
  includes: string[];
  /** The directories of `dependency` and `dependencies`. */
  dependencies: string[];
  /** Other files and directories outside the unit that it may read. They need not exist. */
  reach: string[];
  /** From `remote_state` or a generated file. Settings can hold secrets, and `UNKNOWN`. */
  backend: Backend | undefined;
  /** The providers that generated files name. */
  generatedProviders: string[];
  inputs: Members;
  /** What `terraform_binary` says. */
  binary: string | undefined;
  generatedPins(provider: string): { file: string; line: number; text: string }[];
}

const inRepository = (top: string, path: string) => posix.relative(top, path) || '.';

/** Of the tracked `files`, the directories that Terragrunt runs in. */
export async function findUnits(tree: string, files: string[]): Promise<string[]> {
  const [top, parse] = [resolve(tree), await bodyParser()];
  const own = files.filter((file) => !DOWNLOADED.test(file));
  const withCode = new Set(
    own.filter((file) => configNames([posix.basename(file)], 'tofu')[0]).map((file) => posix.dirname(file)),
  );
  const directories = own.filter((file) => posix.basename(file) === UNIT_FILE).map((file) => posix.dirname(file));
  const included = new Set<string>();
  const runnable = directories.filter((directory) => {
    const config = openUnit(top, posix.join(top, directory), parse).own;
    for (const { file } of config.included) included.add(inRepository(top, file));
    const hasSource = [config, ...config.included].some(({ body }) =>
      blocksOf(body, 'terraform').some(({ attributes }) => attributes.has('source')),
    );
    return hasSource || withCode.has(directory) || blocksOf(config.body, 'include').length > 0;
  });
  return runnable.filter((directory) => !included.has(posix.join(directory, UNIT_FILE))).sort();
}

function sourceOf(configs: Config[], top: string, unit: string): Unit['source'] {
  const written = configs.flatMap(({ body, scope }) =>
    blocksOf(body, 'terraform').flatMap(({ attributes }) =>
      attributes.has('source') ? [textOf(evaluate(attributes.get('source'), scope))] : [],
    ),
  );
  const source = written.at(-1);
  if (source === undefined) return undefined;
  const isRemote = /^[\w+-]+::|^[\w+-]+:\/\/|^[\w.-]+@[\w.-]+:|^[\w-]+(\.[\w-]+)+\//.test(source);
  if (isRemote || source.includes(UNKNOWN))
    return { remote: withoutCredentials(source).replaceAll(top, '').replaceAll(UNKNOWN, '(computed)') };
  const [base = '', ...inside] = source.replace(/\?.*/, '').split('//');
  const at = (...path: string[]) => inRepository(top, posix.join(posix.resolve(unit, base), ...path));
  return { local: at(...inside), base: at() };
}

function dependenciesOf(configs: Config[], unit: string): string[] {
  // A unit's own block replaces an included one of the same name, setting by setting.
  const named = new Map<string, { path?: string; enabled?: string }>();
  const listed: string[] = [];
  for (const { body, scope } of configs) {
    for (const { labels, attributes } of blocksOf(body, 'dependency')) {
      const [name = '', values] = [labels[0], lazily(attributes, scope)];
      named.set(name, {
        ...named.get(name),
        ...(values.has('config_path') && { path: textOf(memberOf(values, 'config_path')) }),
        ...(values.has('enabled') && { enabled: textOf(memberOf(values, 'enabled')) }),
      });
    }
    for (const { attributes } of blocksOf(body, 'dependencies'))
      listed.push(...[evaluate(attributes.get('paths'), scope)].flat().map(textOf));
  }
  return [...[...named.values()].flatMap(({ path, enabled }) => (enabled === 'false' ? [] : [path])), ...listed]
    .filter(isKnown)
    .map((path) => posix.resolve(unit, path.endsWith('.hcl') ? posix.dirname(path) : path));
}

/** The files that `generate` writes, each under the path and line of its block. */
async function generatedBy(configs: Config[]): Promise<(ConfigFile & { line: number })[]> {
  const blocks = new Map<string, { file: string; line: number; values: Value }>(
    configs.flatMap(({ body, scope, file, exposed }) => [
      ...[...membersOf(memberOf(exposed, 'generate'))].map(
        ([name, values]) => [name, { file, line: 1, values: values() }] as const,
      ),
      ...blocksOf(body, 'generate').map(
        ({ labels, line, attributes }) => [labels[0] ?? '', { file, line, values: lazily(attributes, scope) }] as const,
      ),
    ]),
  );
  const files = [];
  for (const { file, line, values } of blocks.values()) {
    const name = textOf(memberOf(values, 'path'));
    if (!/\.(tf|tofu)(\.json)?$/.test(name) || memberOf(values, 'disable') === 'true') continue;
    // Outside a string, an unknown part has to be something that parses.
    const text = textOf(memberOf(values, 'contents'))
      .replace(new RegExp(`^[ \\t${UNKNOWN}]+$`, 'gmu'), '')
      .replace(new RegExp(`(?<==[ \\t]{0,80})${UNKNOWN}`, 'gu'), 'null');
    files.push({ path: file, line, text, facts: await factsOf(name, text) });
  }
  return files;
}

function backendOf(configs: Config[]): Backend | undefined {
  const state = configs.findLast(({ exposed }) => exposed.has('remote_state'));
  const values = memberOf(state?.exposed, 'remote_state');
  const type = memberOf(values, 'backend');
  return isKnown(type) ? { type, settings: settingsIn(memberOf(values, 'config')) } : undefined;
}

const FOLLOWED = new Set(['terraform.source', 'include.path', 'dependency.config_path', 'dependencies.paths']);

/** Evaluates all of a file, so that every path in it is noted. A local counts where it is used. */
function noteAll(files: UnitFiles, config: Config, body: Body, type = ''): void {
  for (const [name, expression] of body.attributes) {
    const value = evaluate(expression, config.scope);
    if (type !== 'locals' && !FOLLOWED.has(`${type}.${name}`)) files.notePaths(value);
  }
  for (const block of body.blocks) noteAll(files, config, block, block.type);
}

/** Where a generated constraint is written: in its block, or else in the local or file that the block takes it from. */
function placeOf(opened: Map<string, string>, block: { path: string; line: number }, text: string) {
  for (const [file, from] of [[block.path, block.line] as const, ...[...opened.keys()].map((f) => [f, 1] as const)]) {
    const lines = (opened.get(file) ?? '').split('\n');
    const at = lines.findIndex((line, index) => index + 1 >= from && line.includes(text) && !/^\s*(#|\/\/)/.test(line));
    if (at >= 0) return { file, line: at + 1 };
  }
  return { file: block.path, line: block.line };
}

/** What a unit's files say without running anything. `get_env` counts as its default. */
export async function readUnit(tree: string, unit: string): Promise<Unit> {
  const top = resolve(tree);
  const directory = posix.join(top, unit);
  const files = openUnit(top, directory, await bodyParser());
  const configs = [...files.own.included, files.own];
  const relative = (paths: string[]) => [...new Set(paths.map((path) => inRepository(top, path)))].sort();
  for (const config of configs) noteAll(files, config, config.body);
  const generated = await generatedBy(configs);
  const { providers, pins } = providersOf(generated, 'terraform');
  const includes = relative(files.own.included.map(({ file }) => file));

  const reach = new Set<string>();
  for (const path of relative([...files.named].filter((each) => isWithin(top, each)))) {
    const segments = path.split('/');
    const open = segments.findIndex((segment) => segment.includes(UNKNOWN) || segment.includes('*'));
    const { real, links } = await followLinks(tree, open < 0 ? path : segments.slice(0, open).join('/'));
    for (const each of [real, ...links]) if (!isWithin(unit, each) && !includes.includes(each)) reach.add(each);
  }
  return {
    source: sourceOf(configs, top, directory),
    includes,
    dependencies: relative(dependenciesOf(configs, directory)),
    reach: [...reach].sort(),
    backend: backendOf(configs) ?? generated.findLast(({ facts }) => facts.backend)?.facts.backend,
    generatedProviders: providers,
    inputs: new Map(configs.flatMap(({ exposed }) => [...membersOf(memberOf(exposed, 'inputs'))])),
    binary: configs.map(({ exposed }) => memberOf(exposed, 'terraform_binary')).findLast(isKnown),
    generatedPins: (provider) =>
      pins
        .filter(({ source, text }) => sameProvider(source, provider) && isKnown(text))
        .map(({ file, text }) => {
          const place = placeOf(files.opened, generated.find((each) => each === file) ?? { ...file, line: 1 }, text);
          return { file: inRepository(top, place.file), line: place.line, text };
        }),
  };
}
