import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { TfwaveError } from '../../domain/errors.js';
import { withFileLock } from '../files/file-lock.js';
import { git, gitList } from './git.js';
import { commitOf } from './repository.js';

/** Longer than any plan or apply that may still be reading one. */
const UNUSED_FOR_MS = 24 * 3_600_000;

/** A folder of `folder` that `fill` writes once, whole or not at all, and that all stacks then read. */
export async function sharedTree(folder: string, name: string, fill: (path: string) => Promise<void>): Promise<string> {
  const path = join(folder, name);
  if (!existsSync(path)) {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await withFileLock(`${folder}.lock`, async () => {
      if (existsSync(path)) return;
      await dropUnused(folder);
      const unfinished = `${path}.unfinished`;
      await rm(unfinished, { recursive: true, force: true });
      await fill(unfinished);
      await rename(unfinished, path);
    });
  }
  const now = new Date();
  await utimes(path, now, now);
  return path;
}

async function dropUnused(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    const path = join(folder, name);
    if ((await stat(path)).mtimeMs < Date.now() - UNUSED_FOR_MS) await rm(path, { recursive: true, force: true });
  }
}

/** Writes a commit's files through an index of its own, so the user's index and worktree list stay as they are. */
export async function writeCommit(repository: string, commit: string, target: string): Promise<void> {
  const env = { GIT_INDEX_FILE: `${target}.index` };
  await mkdir(target, { recursive: true });
  await git(repository, ['read-tree', '--no-sparse-checkout', commit], { env });
  await git(repository, [`--work-tree=${target}`, 'checkout-index', '--all', '--force'], { env });
  const entries = await gitList(repository, ['ls-files', '-z', '--stage'], { env });
  await rm(env.GIT_INDEX_FILE);
  for (const entry of entries) {
    const [, pinned, path] = /^160000 (\w+) \d\t(.*)$/s.exec(entry) ?? [];
    if (pinned && path) await writeSubmodule(join(repository, path), pinned, join(target, path));
  }
}

async function writeSubmodule(submodule: string, pinned: string, target: string): Promise<void> {
  // One that the user never initialised is empty in their tree too.
  if (!existsSync(join(submodule, '.git'))) return;
  if (!(await commitOf(submodule, pinned))) {
    throw new TfwaveError(
      'no-submodule',
      `${submodule} lacks commit ${pinned}.`,
      'Run `git submodule update`, then try again.',
    );
  }
  await writeCommit(submodule, pinned, target);
}
