import { readFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { type Engine, sameProvider } from '../../domain/provider-address.js';
import { LOCKFILE } from '../../domain/terraform/files.js';
import { withoutCredentials } from '../../domain/url-credentials.js';
import type { Backend } from './file-facts.js';
import { readLockfile } from './lockfile.js';
import { reachOf } from './reach.js';
import { isLocalSource, type ModuleCall, pinsOn } from './read-module.js';
import { modulesOfRoot } from './root-modules.js';
import { ifAbsent } from './tree-paths.js';
import { UNIT_FILE } from './unit-config.js';

export interface RootConfig {
  /** Local module directories, transitively. */
  modules: string[];
  remoteModules: ModuleCall[];
  /** Only literal settings. They can hold secrets. */
  backend: Backend | undefined;
  /** Files and directories outside the root that it may read, its modules included. They need not exist. */
  reach: string[];
  /** For a Terragrunt unit: the folder that Terragrunt copies to run its source, and the units whose outputs it reads. */
  sourceBase: string | undefined;
  dependencies: string[];
  /** A remote module may use it unseen, so with one this is true unless the lockfile shows otherwise. */
  usesProvider(address: string): boolean;
  /** The provider's full source as this root's engine resolves it, if the root or a local module names it. */
  sourceOf(address: string): string | undefined;
  /** Every constraint on the provider in the root and its local modules. */
  constraintsOn(address: string): { text: string; file: string; line: number; shared: boolean }[];
}

/** `varFiles`, relative to the root, add to the tfvars files found under it. */
export async function readRoot(
  tree: string,
  root: string,
  engine: Engine,
  varFiles: string[] = [],
): Promise<RootConfig> {
  const { modules, unit } = await modulesOfRoot(tree, root, engine);
  const [own, ...called] = modules;
  const remoteModules = modules
    .flatMap(({ calls }) => calls.filter(({ source }) => !isLocalSource(source)))
    .map((call) => ({ ...call, source: withoutCredentials(call.source) }));
  const source = unit?.source;
  if (source && 'remote' in source)
    remoteModules.push({ name: 'source', source: source.remote, file: posix.join(root, UNIT_FILE), line: 1 });
  const lock = await readFile(join(tree, root, LOCKFILE), 'utf8').catch(ifAbsent(undefined));
  const locked =
    lock === undefined ? undefined : (await readLockfile(lock, posix.join(root, LOCKFILE))).map(({ source }) => source);
  const sourceOf = (address: string) =>
    [...modules.flatMap(({ providers }) => providers), ...(unit?.generatedProviders ?? [])].find((each) =>
      sameProvider(each, address),
    );
  return {
    modules: called.map(({ directory }) => directory).sort(),
    remoteModules,
    backend: unit?.backend ?? own?.backend,
    reach: [
      ...new Set([
        ...(await reachOf(tree, root, modules, varFiles)),
        ...(unit ? [...unit.includes, ...unit.reach] : []),
      ]),
    ].sort(),
    sourceBase: source && 'base' in source ? source.base : undefined,
    dependencies: unit?.dependencies ?? [],
    sourceOf,
    usesProvider: (address) =>
      sourceOf(address) !== undefined ||
      (remoteModules.length > 0 && (locked?.some((source) => sameProvider(source, address)) ?? true)),
    constraintsOn: (address) =>
      pinsOn(modules, address)
        .filter(({ overridden }) => !overridden)
        .map(({ text, file, at, shared }) => ({ text, file: file.path, line: at.line, shared })),
  };
}
