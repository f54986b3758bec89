import { readFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { type Engine, sameProvider } from '../../domain/provider-address.js';
import { withoutCredentials } from '../../domain/url-credentials.js';
import type { Backend } from './file-facts.js';
import { LOCKFILE, readLockfile } from './lockfile.js';
import { reachOf } from './reach.js';
import { isLocalSource, type ModuleCall, pinsOn, readModules } from './read-module.js';
import { ifAbsent } from './tree-paths.js';

export interface RootConfig {
  /** Local module directories, transitively. */
  modules: string[];
  remoteModules: ModuleCall[];
  /** Only literal settings. They can hold secrets. */
  backend: Backend | undefined;
  /** Files and directories outside the root that it may read, its modules included. They need not exist. */
  reach: string[];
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
  const modules = await readModules(tree, root, engine);
  const [own, ...called] = modules;
  const remoteModules = modules
    .flatMap(({ calls }) => calls.filter(({ source }) => !isLocalSource(source)))
    .map((call) => ({ ...call, source: withoutCredentials(call.source) }));
  const lock = await readFile(join(tree, root, LOCKFILE), 'utf8').catch(ifAbsent(undefined));
  const locked =
    lock === undefined ? undefined : (await readLockfile(lock, posix.join(root, LOCKFILE))).map(({ source }) => source);
  const sourceOf = (address: string) =>
    modules.flatMap(({ providers }) => providers).find((source) => sameProvider(source, address));
  return {
    modules: called.map(({ directory }) => directory).sort(),
    remoteModules,
    backend: own?.backend,
    reach: await reachOf(tree, root, modules, varFiles),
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
