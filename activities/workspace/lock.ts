import { join, posix } from 'node:path';
import { LOCKFILE } from '../../domain/terraform/files.js';
import { readIfThere } from '../files/read-if-there.js';
import { ignoredAmong } from '../git/repository.js';
import { type LockEntry, readLockfile, withLockEntry } from '../hcl/lockfile.js';

export interface Lock {
  path: string;
  text: string;
  /** An ignored lockfile is read from the user's own tree, and is never committed. */
  kept: 'committed' | 'ignored' | 'nowhere';
  entries: LockEntry[];
}

export async function lockOf(repository: string, checkout: string, root: string): Promise<Lock> {
  const path = posix.join(root, LOCKFILE);
  const committed = await readIfThere(join(checkout, path));
  const isIgnored = committed === undefined && (await ignoredAmong(repository, [path])).has(path);
  const text = (isIgnored ? await readIfThere(join(repository, path)) : committed) ?? '';
  const kept = isIgnored ? 'ignored' : committed === undefined ? 'nowhere' : 'committed';
  return { path, text, kept, entries: await readLockfile(text, path) };
}

export async function withLockEntries(text: string, entries: LockEntry[]): Promise<string> {
  let result = text;
  for (const entry of entries) result = await withLockEntry(result, entry);
  return result;
}
