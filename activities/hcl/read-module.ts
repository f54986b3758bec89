import { readdir, readFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { type Engine, PROVIDER_SOURCE, providerAddress, sameProvider } from '../../domain/provider-address.js';
import { type Backend, type FileFacts, factsOf } from './file-facts.js';
import type { Item } from './syntax.js';
import { followLinks, ifAbsent } from './tree-paths.js';

export interface ConfigFile {
  /** Where the text really is: a symlink's target. */
  path: string;
  text: string;
  facts: FileFacts;
}

/** A version constraint on a provider, where it is written. */
export interface Pin {
  source: string;
  text: string;
  at: Item;
  file: ConfigFile;
  /** An override file replaces it. */
  overridden: boolean;
}

export interface ModuleCall {
  name: string;
  source: string;
  version?: string;
  file: string;
  line: number;
}

/** One directory's files, with overrides applied. */
export interface Module {
  directory: string;
  files: ConfigFile[];
  providers: string[];
  pins: Pin[];
  calls: ModuleCall[];
  backend: Backend | undefined;
}

const isOverride = (name: string) => /(^|_)override\.(tf|tofu)(\.json)?$/.test(name);

/** Of a directory's file names, those that the engine loads, in its order. */
export function configNames(names: string[], engine: Engine): string[] {
  const all = new Set(names);
  const loaded = (name: string) =>
    /\.tf(\.json)?$/.test(name)
      ? engine === 'terraform' || !all.has(name.replace(/\.tf(\.json)?$/, '.tofu$1'))
      : engine === 'tofu' && /\.tofu(\.json)?$/.test(name);
  const sorted = names.filter((name) => !name.startsWith('.') && loaded(name)).sort();
  return [...sorted.filter((name) => !isOverride(name)), ...sorted.filter(isOverride)];
}

export const isLocalSource = (source: string): boolean => /^\.\.?([\\/]|$)/.test(source);

export const calledPath = (directory: string, source: string): string =>
  posix.join(directory, source.replaceAll('\\', '/'), '.');

export function providersOf(files: ConfigFile[], engine: Engine): Pick<Module, 'providers' | 'pins'> {
  const address = (source: string) =>
    PROVIDER_SOURCE.test(source.toLowerCase()) ? providerAddress(source, engine) : source;
  const required = files.flatMap((file) => file.facts.required.map((entry) => ({ ...entry, file })));
  const declared = new Map(required.map((entry) => [entry.name, entry]));
  const sourceOf = (name: string) => address(declared.get(name)?.source ?? name);
  const blocks = files.flatMap((file) => file.facts.providerBlocks.map((block) => ({ ...block, file })));
  const idOf = ({ name, alias }: (typeof blocks)[number]) => `${name}.${alias ?? ''}`;
  const lastPinned = new Map(blocks.filter((block) => block.version).map((block) => [idOf(block), block]));
  const pin = (source: string, at: Item | undefined, file: ConfigFile, overridden: boolean): Pin[] =>
    at?.literal === undefined ? [] : [{ source, text: at.literal, at, file, overridden }];
  const names = [...declared.keys(), ...blocks.map(({ name }) => name), ...files.flatMap(({ facts }) => facts.implied)];
  return {
    providers: [...new Set(names.map(sourceOf))],
    pins: [
      ...required.flatMap((entry) =>
        pin(address(entry.source ?? entry.name), entry.version, entry.file, declared.get(entry.name) !== entry),
      ),
      ...blocks.flatMap((block) =>
        pin(sourceOf(block.name), block.version, block.file, lastPinned.get(idOf(block)) !== block),
      ),
    ],
  };
}

function callsOf(files: ConfigFile[]): ModuleCall[] {
  const calls = new Map<string, ModuleCall>();
  for (const { path, facts } of files) {
    for (const { name, source, version, line } of facts.calls) {
      const call = { name, source: '(computed)', file: path, line, ...calls.get(name) };
      calls.set(name, { ...call, ...(source && { source, file: path, line }), ...(version && { version }) });
    }
  }
  return [...calls.values()];
}

/** An absent directory is an empty module: Terraform reports it better. `wanted` spares the parse of other files. */
export async function readModule(
  tree: string,
  directory: string,
  engine: Engine,
  wanted?: (text: string) => boolean,
): Promise<Module> {
  const entries = await readdir(join(tree, directory), { withFileTypes: true }).catch(ifAbsent([]));
  const links = new Set(entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => name));
  const files: ConfigFile[] = [];
  for (const name of configNames(
    entries.map((entry) => entry.name),
    engine,
  )) {
    const own = posix.join(directory, name);
    const text = await readFile(join(tree, own), 'utf8').catch(ifAbsent(undefined));
    if (text === undefined || wanted?.(text) === false) continue;
    const path = links.has(name) ? (await followLinks(tree, own)).real : own;
    files.push({ path, text, facts: await factsOf(name, text) });
  }
  const backend = files.findLast(({ facts }) => facts.backend)?.facts.backend;
  return { directory, files, calls: callsOf(files), backend, ...providersOf(files, engine) };
}

/** The root's own module, then every local module that it calls, directly or not. */
export async function readModules(tree: string, root: string, engine: Engine): Promise<Module[]> {
  const modules: Module[] = [];
  const directories = new Set([(await followLinks(tree, root)).real]);
  for (const directory of directories) {
    const module = await readModule(tree, directory, engine);
    modules.push(module);
    for (const source of new Set(module.calls.map((call) => call.source).filter(isLocalSource))) {
      directories.add((await followLinks(tree, calledPath(directory, source))).real);
    }
  }
  return modules;
}

/** The pins on one provider in what `readModules` gave. Only those written in the root's directory are its own. */
export const pinsOn = (modules: Module[], provider: string): (Pin & { shared: boolean })[] =>
  modules.flatMap(({ pins, directory }, index) =>
    pins
      .filter(({ source }) => sameProvider(source, provider))
      .map((pin) => ({ ...pin, shared: index > 0 || posix.dirname(pin.file.path) !== directory })),
  );
