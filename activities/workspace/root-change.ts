import type { Stack } from '../../domain/contract/resolve-stacks.js';
import { TfwaveError } from '../../domain/errors.js';
import { listed } from '../../domain/wording.js';
import { type Dossier, originOf } from '../evidence/dossier.js';
import type { Campaign } from '../evidence/frozen.js';
import { type RootConfig, readRoot } from '../hcl/read-root.js';
import { type Lock, lockOf } from './lock.js';
import { changeOfCli, changeOfProviders, type PinChange } from './pin-change.js';
import { inputTest, readsOf } from './stack-inputs.js';
import { checkoutOf, type Side, type Tree, treeOf } from './trees.js';

/** What one commit lacks for a stack to run on one side of the upgrade. */
export interface RootChange extends PinChange {
  commit: string;
  tree: Tree;
  config: RootConfig;
  /** The root, and the paths outside it that the stack may read. */
  reads: string[];
  isRead: (path: string) => boolean;
  lock: Lock;
  /** Files of `tree` that the fixes, or their removal, change for this stack. */
  fixed: string[];
}

export async function rootChange(
  home: string,
  { campaign, stack, dossier }: { campaign: Campaign; stack: Stack; dossier: Dossier },
  commit: string,
  side: Side,
): Promise<RootChange> {
  const { frozen } = campaign;
  const root = campaign.rootOf(stack);
  const original = originOf(dossier)?.from ?? root.from;
  if (!original) throw new Error(`${stack.name} needs no upgrade`);
  const checkout = await checkoutOf(home, frozen, commit);
  const staying = side === 'baseline' ? (dossier.fixesStaying ?? []) : [];
  const fixes = frozen.fixes.filter(({ path }) => !staying.includes(path));
  const tree = await treeOf(home, { ...frozen, fixes }, commit, side);
  const lock = await lockOf(frozen.repository, checkout, stack.root);
  const config = await readRoot(tree.path, stack.root, frozen.contract.engine, stack.varFiles);
  const changeOfPins = frozen.candidate.cli === undefined ? changeOfProviders : changeOfCli;
  const pins = await changeOfPins({ frozen, root, original, checkout, tree: tree.path, lock, config, side });

  const isRead = inputTest(stack, config, campaign.allRoots);
  const conflicts = tree.conflicts.filter(isRead);
  if (side === 'candidate' && !pins.merged && conflicts.length > 0) {
    throw new TfwaveError(
      'fixes-conflict',
      `change.fixes conflicts with ${frozen.base} in ${listed(conflicts)}.`,
      `Rebase it on ${frozen.base}, then amend the contract.`,
    );
  }
  return {
    ...pins,
    commit,
    tree,
    config,
    reads: readsOf(stack, config),
    isRead,
    lock,
    fixed: tree.changed.filter(isRead),
  };
}
