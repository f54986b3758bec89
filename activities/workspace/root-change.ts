import { join, posix } from 'node:path';
import type { Stack } from '../../domain/contract/resolve-stacks.js';
import { TfwaveError } from '../../domain/errors.js';
import { foldersAbove, isConfiguration, isLockfile, LOCKFILE } from '../../domain/terraform/files.js';
import { compareVersions } from '../../domain/versions.js';
import { listed } from '../../domain/wording.js';
import { type Dossier, originOf } from '../evidence/dossier.js';
import type { Campaign, Frozen } from '../evidence/frozen.js';
import { readIfThere } from '../files/read-if-there.js';
import { ignoredAmong } from '../git/repository.js';
import { findLockEntry, type LockEntry, readLockfile } from '../hcl/lockfile.js';
import { moveConstraints } from '../hcl/move-constraints.js';
import { type RootConfig, readRoot } from '../hcl/read-root.js';
import { checkoutOf, rootsIn, type Side, type Tree, treeOf } from './trees.js';

export interface Lock {
  path: string;
  text: string;
  /** An ignored lockfile is read from the user's own tree, and is never committed. */
  kept: 'committed' | 'ignored' | 'nowhere';
  entry: LockEntry | undefined;
}

export async function lockOf(repository: string, checkout: string, root: string, provider: string): Promise<Lock> {
  const path = posix.join(root, LOCKFILE);
  const committed = await readIfThere(join(checkout, path));
  const kept =
    committed === undefined
      ? (await ignoredAmong(repository, [path])).has(path)
        ? 'ignored'
        : 'nowhere'
      : 'committed';
  const text = committed ?? (kept === 'ignored' ? await readIfThere(join(repository, path)) : undefined) ?? '';
  return { path, text, kept, entry: findLockEntry(await readLockfile(text, path), provider) };
}

/** What one commit lacks for a stack to run on one side of the upgrade. */
export interface RootChange {
  commit: string;
  tree: Tree;
  config: RootConfig;
  /** The root, and the paths outside it that the stack may read. */
  reads: string[];
  isRead(path: string): boolean;
  lock: Lock;
  /** The commit is on the candidate already. */
  merged: boolean;
  from: LockEntry;
  constraints: Map<string, string>;
  /** Files of `tree` that the fixes, or their removal, change for this stack. */
  fixed: string[];
}

const readsOf = (stack: Stack, { reach }: RootConfig): string[] => {
  const settings = stack.backendConfig.filter((entry) => !entry.includes('='));
  return [...new Set([stack.root, ...reach, ...settings.map((file) => posix.join(stack.root, file))])];
};

/** Whether a file is among the stack's inputs. The code of another root is not, even in a folder that the stack reads. */
export function inputTest(stack: Stack, config: RootConfig, allRoots: Set<string>): (path: string) => boolean {
  const reads = new Set(readsOf(stack, config));
  const own = new Set([stack.root, ...config.modules]);
  return (path) => {
    if (reads.has(path)) return true;
    const folders = foldersAbove(path);
    const [folder = '.'] = folders;
    const isOthersCode = allRoots.has(folder) && !own.has(folder) && (isConfiguration(path) || isLockfile(path));
    return !isOthersCode && folders.some((each) => reads.has(each));
  };
}

export async function rootChange(
  home: string,
  { campaign, stack, dossier }: { campaign: Campaign; stack: Stack; dossier: Dossier },
  commit: string,
  side: Side,
): Promise<RootChange> {
  const { frozen } = campaign;
  const { engine, change } = frozen.contract;
  const root = campaign.rootOf(stack);
  const original = originOf(dossier)?.from ?? root.from;
  if (!original) throw new Error(`${stack.name} needs no upgrade`);
  const checkout = await checkoutOf(home, frozen, commit);
  const tree = await treeOf(home, frozen, commit, side);
  const move = (path: Tree, version: string, constraint: string | undefined) =>
    moveConstraints({
      tree: path.path,
      root: stack.root,
      engine,
      provider: change.provider,
      version,
      constraint,
      otherRoots: rootsIn(path, frozen),
    });
  const toCandidate = (path: Tree) => move(path, frozen.candidate.version, frozen.constraint);

  const lock = await lockOf(frozen.repository, checkout, stack.root, change.provider);
  const lockHasMoved = lock.entry !== undefined && hasReached(frozen, original, lock.entry);
  // With no lockfile in git, the constraint is all that can land.
  const merged = lock.kept === 'ignored' ? (await toCandidate({ ...tree, path: checkout })).size === 0 : lockHasMoved;
  const from = lock.entry && !lockHasMoved ? lock.entry : original;

  const config = await readRoot(tree.path, stack.root, engine, stack.varFiles);
  const reads = readsOf(stack, config);
  const isRead = inputTest(stack, config, campaign.allRoots);
  const conflicts = tree.conflicts.filter(isRead);
  if (side === 'candidate' && !merged && conflicts.length > 0) {
    throw new TfwaveError(
      'fixes-conflict',
      `change.fixes conflicts with ${frozen.base} in ${listed(conflicts)}.`,
      `Rebase it on ${frozen.base}, then amend the contract.`,
    );
  }
  const constraints =
    side === 'candidate'
      ? await toCandidate(tree)
      : await move(tree, from.version, merged ? root.constraint : undefined);
  return { commit, tree, config, reads, isRead, lock, merged, from, constraints, fixed: tree.changed.filter(isRead) };
}

/** A colleague who went on past the candidate has it too. */
function hasReached({ candidate }: Frozen, from: LockEntry, { version }: LockEntry): boolean {
  const isUpgrade = compareVersions(candidate.version, from.version) > 0;
  return isUpgrade ? compareVersions(version, candidate.version) >= 0 : version === candidate.version;
}
