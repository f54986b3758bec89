import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { canonicalJson, sha256 } from '../../domain/hashes.js';
import type { Frozen } from '../evidence/frozen.js';
import { sharedTree, writeCommit } from '../git/checkout.js';
import { type Patched, patchTree, reversed } from '../git/fixes.js';
import { workFolder } from '../host.js';

/** The old toolchain, or the new one. */
export type Side = 'baseline' | 'candidate';

/** A checkout that all stacks share and none writes to. `changed` is relative to the commit. */
export interface Tree extends Patched {
  path: string;
}

type Source = Pick<Frozen, 'id' | 'repository' | 'fixes'>;

export const checkoutOf = (home: string, { id, repository }: Omit<Source, 'fixes'>, commit: string): Promise<string> =>
  sharedTree(join(workFolder(home, id), 'trees'), commit, (path) => writeCommit(repository, commit, path));

/** The commit with the fixes for the candidate, and without them for the baseline even once they are merged. */
export async function treeOf(home: string, source: Source, commit: string, side: Side): Promise<Tree> {
  if (source.fixes.length === 0) return { path: await checkoutOf(home, source, commit), changed: [], conflicts: [] };
  const fixes =
    side === 'candidate' ? source.fixes.filter(({ landed }) => !landed) : source.fixes.map(reversed).reverse();
  const name = `${commit}-${sha256(canonicalJson(fixes)).slice(0, 16)}`;
  const folder = await sharedTree(join(workFolder(home, source.id), 'trees'), name, async (path) => {
    await writeCommit(source.repository, commit, join(path, 'tree'));
    const patched = await patchTree(source.repository, join(path, 'tree'), fixes);
    await writeFile(join(path, 'patched.json'), JSON.stringify(patched));
  });
  return {
    path: join(folder, 'tree'),
    ...(JSON.parse(await readFile(join(folder, 'patched.json'), 'utf8')) as Patched),
  };
}

const rootLists = new LRUCache<string, string[]>({ max: 8 });

/** The same array for a tree each time, as the constraint editor remembers what it read of those roots by it. */
export function rootsIn(path: string, { allRoots }: Frozen): string[] {
  const roots = rootLists.get(path) ?? [...allRoots];
  rootLists.set(path, roots);
  return roots;
}
