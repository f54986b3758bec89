import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, posix, relative } from 'node:path';
import {
  isDefaultStateOf,
  isLitter,
  isOutside,
  isState,
  isTerraformFile,
  isWithin,
} from '../../domain/terraform/files.js';
import { type FileSource, fewAtATime, sourceAt } from '../files/file-sources.js';
import { ignoredAmong, untrackedFiles } from '../git/repository.js';
import { readRoot } from '../hcl/read-root.js';
import { withLockEntries } from './lock.js';
import { type RootChange, rootChange } from './root-change.js';
import type { Session } from './session.js';
import type { Side } from './trees.js';

/** The files of a stack's working copy, by repository path. Nothing is written yet. */
export interface Layout extends RootChange {
  side: Side;
  files: Map<string, FileSource>;
  /** Those that come from the user's own tree. */
  local: Set<string>;
  /** Files and folders that Terragrunt needs around the stack, and that are no input of its plan. */
  carried: { files: Map<string, FileSource>; paths: string[] };
}

export async function layOut(session: Session, commit: string, side: Side): Promise<Layout> {
  const { repository } = session.campaign.frozen;
  const change = await rootChange(session.host.home, session, commit, side);
  const inside = change.reads.filter((path) => !isOutside(path));
  const [committed, untracked] = await Promise.all([
    filesUnder(change.tree.path, inside),
    localFilesOnce(session, inside),
  ]);

  const files = new Map<string, FileSource>();
  const isWanted = (path: string) =>
    change.isRead(path) && !files.has(path) && !isLitter(path) && !isDefaultStateOf(session.stack.root, path);
  const take = (top: string, paths: string[]) =>
    fewAtATime.map(paths.filter(isWanted), async (path) => {
      const real = join(repository, path);
      // Another stack's state is read as it is now. It is copied, so that nothing done here can write to it.
      if (isState(path)) return existsSync(real) ? void files.set(path, { copyOf: real }) : undefined;
      const source = await sourceAt(join(top, path));
      const isUsersLink = !source || (top === repository && 'linkTo' in source);
      files.set(path, isUsersLink ? { linkTo: real } : source);
      return path;
    });
  await take(change.tree.path, committed);
  const local = new Set((await take(repository, untracked)).filter((path) => path !== undefined));
  for (const path of change.reads.filter(isOutside)) {
    const real = join(repository, path);
    if (existsSync(real) && !isWithin(real, repository) && real !== '/') files.set(path, { linkTo: real });
  }
  for (const [path, text] of change.edits) {
    if (text === undefined) files.delete(path);
    else files.set(path, { text });
  }
  files.set(change.lock.path, { text: await withLockEntries(change.lock.text, change.wanted.providers) });
  return { ...change, side, files, local, carried: await carriedFor(session, change) };
}

/** The folder that holds a unit's source, and the units that it depends on with all that they read, states included. */
async function carriedFor({ campaign, stack }: Session, { tree, config }: RootChange): Promise<Layout['carried']> {
  const { repository, contract } = campaign.frozen;
  const files = new Map<string, FileSource>();
  if (!contract.terragrunt) return { files, paths: [] };
  const paths = new Set([config.sourceBase ?? stack.root]);
  const units = new Set(config.dependencies);
  for (const unit of units) {
    const { reach, sourceBase = unit, dependencies } = await readRoot(tree.path, unit, contract.engine);
    for (const path of [unit, sourceBase, ...reach]) paths.add(path);
    for (const further of dependencies) units.add(further);
  }
  const inside = [...paths].filter((path) => !isOutside(path));
  for (const path of await filesUnder(tree.path, inside)) {
    const source = await sourceAt(join(tree.path, path));
    if (source && !isState(path)) files.set(path, source);
  }
  const states = units.size > 0 ? (await untrackedFiles(repository, ['.'])).filter(isState) : [];
  for (const path of states.filter((each) => !isDefaultStateOf(stack.root, each)))
    files.set(path, { copyOf: join(repository, path) });
  return { files, paths: [...inside, ...states] };
}

async function filesUnder(top: string, paths: string[]): Promise<string[]> {
  const found = await Promise.all(
    paths.map(async (path) => {
      if (await sourceAt(join(top, path))) return [path];
      if (!existsSync(join(top, path))) return [];
      const entries = await readdir(join(top, path), { withFileTypes: true });
      const folders = entries.filter((entry) => entry.isDirectory()).map(({ name }) => posix.join(path, name));
      const files = entries.filter((entry) => !entry.isDirectory()).map(({ name }) => posix.join(path, name));
      return [...files, ...(await filesUnder(top, folders))];
    }),
  );
  return [...new Set(found.flat())];
}

const listings = new WeakMap<Session, { paths: string; files: Promise<string[]> }>();

/** Both plans of a survey get the same list. */
function localFilesOnce(session: Session, paths: string[]): Promise<string[]> {
  const known = listings.get(session);
  const listing =
    known?.paths === paths.join('\0') ? known : { paths: paths.join('\0'), files: localFiles(session, paths) };
  listings.set(session, listing);
  return listing.files;
}

/** Files that git does not track. Terraform files count only if ignored: the others are uncommitted changes. */
async function localFiles({ campaign, host }: Session, paths: string[]): Promise<string[]> {
  const { repository } = campaign.frozen;
  const home = relative(repository, host.home);
  const untracked = (await untrackedFiles(repository, paths))
    .map((path) => path.replace(/\/$/, ''))
    .filter((path) => !isWithin(home, path));
  const ignored = await ignoredAmong(repository, untracked.filter(isTerraformFile));
  return untracked.filter((path) => !isTerraformFile(path) || ignored.has(path));
}
