import { existsSync } from 'node:fs';
import { link, mkdir, readdir, readFile, realpath, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { TfwaveError } from '../../domain/errors.js';
import { sha256 } from '../../domain/hashes.js';
import { cachedFolder, type Provisioning } from './cache.js';
import { condaPrefix } from './conda.js';
import { findProgram } from './find-program.js';
import { fromFirstSource } from './sources.js';

interface Release {
  namespace: string;
  name: string;
  version: string;
}

const HOSTS = ['registry.terraform.io', 'registry.opentofu.org'] as const;
const PLATFORM = `${process.platform}_${process.arch === 'x64' ? 'amd64' : process.arch}`;

/** A CLI configuration file under which both engines install these releases without a network. */
export async function providerConfig(providers: Record<string, readonly string[]>, how: Provisioning): Promise<string> {
  const releases = Object.entries(providers).flatMap(([source, versions]) =>
    versions.map((version) => parseRelease(source, version)),
  );
  const own = how.env.TF_CLI_CONFIG_FILE;
  const ownMirrors = own ? await mirrorsIn(own) : [];
  const served = (release: Release) => ownMirrors.some((mirror) => serves(mirror, release));
  if (own && releases.every(served)) return own;

  const mirrors: string[] = [];
  for (const release of releases) if (!served(release)) mirrors.push(await mirrorOf(release, how));
  if (releases.some(served)) mirrors.push(...ownMirrors);
  const blocks = [...new Set(mirrors)].sort().map((path) => `  filesystem_mirror { path = ${JSON.stringify(path)} }\n`);
  const text = `disable_checkpoint = true\nprovider_installation {\n${blocks.join('')}}\n`;
  const name = `config-${sha256(text).slice(0, 16)}`;
  const folder = await cachedFolder(name, how.env, async (path) => {
    await mkdir(path);
    await writeFile(join(path, 'terraformrc'), text);
  });
  return join(folder, 'terraformrc');
}

function parseRelease(source: string, version: string): Release {
  const [, namespace = 'hashicorp', name] = /^(?:([\w-]+)\/)?([\w-]+)$/.exec(source) ?? [];
  if (name && /^\d+\.\d+\.\d+[\w.-]*$/.test(version)) return { namespace, name, version };
  throw new TfwaveError(
    'bad-provider',
    `${source} ${version} is not a provider release.`,
    'Write it like random 3.9.0.',
  );
}

async function mirrorsIn(configFile: string): Promise<string[]> {
  const text = await readFile(configFile, 'utf8').catch(() => '');
  const blocks = text.replace(/^\s*(#|\/\/).*$/gm, '').matchAll(/filesystem_mirror\s*\{[^}]*?\bpath\s*=\s*"([^"]+)"/g);
  return [...blocks].flatMap(([, path]) => path ?? []);
}

const unpackedPath = (mirror: string, host: string, { namespace, name, version }: Release) =>
  join(mirror, host, namespace, name, version, PLATFORM);

function serves(mirror: string, release: Release): boolean {
  const { namespace, name, version } = release;
  const archive = `terraform-provider-${name}_${version}_${PLATFORM}.zip`;
  return HOSTS.every(
    (host) =>
      existsSync(unpackedPath(mirror, host, release)) || existsSync(join(mirror, host, namespace, name, archive)),
  );
}

/** One mirror for each release, so that a caller sees the releases that it asked for and no newer one. */
function mirrorOf(release: Release, how: Provisioning): Promise<string> {
  const { namespace, name, version } = release;
  return cachedFolder(`mirror-${namespace}-${name}-${version}`, how.env, async (mirror) => {
    const binary = await fromFirstSource(
      `provider ${namespace}/${name} ${version}`,
      'Check the version, or point TF_CLI_CONFIG_FILE at a filesystem mirror that has it: `terraform providers mirror DIR` makes one.',
      {
        'conda-forge': async () => binaryIn(await condaPrefix([`terraform-provider-${name}=${version}`], how), release),
        "the provider's registry": async () => binaryIn(await installFromRegistry(release, how), release),
      },
    );
    for (const host of HOSTS) {
      const folder = unpackedPath(mirror, host, release);
      await mkdir(folder, { recursive: true });
      await link(binary, join(folder, `terraform-provider-${name}_v${version}`));
    }
  });
}

async function binaryIn(folder: string, { name }: Release): Promise<string> {
  const binary = (await readdir(folder, { recursive: true })).find(
    (path) => !path.startsWith('conda-meta') && basename(path).startsWith(`terraform-provider-${name}`),
  );
  if (!binary) throw new Error(`${folder} holds no provider`);
  return realpath(join(folder, binary));
}

function installFromRegistry({ namespace, name, version }: Release, how: Provisioning): Promise<string> {
  return cachedFolder(`registry-${namespace}-${name}-${version}`, how.env, async (root) => {
    const engine = findProgram('terraform', how.env) ?? findProgram('tofu', how.env);
    if (!engine) throw new Error('neither terraform nor tofu is on PATH');
    how.onProgress?.(`Downloading ${namespace}/${name} ${version} from its registry`);
    await mkdir(root);
    const required = { [name]: { source: `${namespace}/${name}`, version } };
    await writeFile(join(root, 'main.tf.json'), JSON.stringify({ terraform: { required_providers: required } }));
    await writeFile(join(root, 'direct.tfrc'), 'provider_installation {\n  direct {}\n}\n');
    const own = {
      TF_CLI_CONFIG_FILE: join(root, 'direct.tfrc'),
      TF_PLUGIN_CACHE_DIR: undefined,
      TF_DATA_DIR: undefined,
    };
    const env = { ...how.env, ...own };
    await execa(engine, ['init', '-input=false', '-no-color'], { cwd: root, env, extendEnv: false });
  });
}
