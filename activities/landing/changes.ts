import { join } from 'node:path';
import type { Direction } from '../../domain/campaign/state.js';
import { isWithin } from '../../domain/terraform/files.js';
import { lastUpgradePlan, readDossier } from '../evidence/dossier.js';
import type { Campaign, FrozenStack } from '../evidence/frozen.js';
import { type FileSource, sourceAt } from '../files/file-sources.js';
import type { CampaignRef } from '../host.js';
import { withLockEntries } from '../workspace/lock.js';
import { type RootChange, rootChange } from '../workspace/root-change.js';

export interface Landing {
  campaign: CampaignRef;
  direction: Direction;
  /** The last part of the branch's name. */
  name: string;
  stacks: string[];
}

export type Changes = Map<string, FileSource | undefined>;

/**
 * What the base branch still lacks of a landing: constraints, lock entries and fixes, worked out on `tip` so that no
 * colleague's commit is undone. It judges by content, so a squash or a rebase counts as a merge.
 */
export async function missingChanges(
  home: string,
  campaign: Campaign,
  landing: Landing,
  tip: string,
): Promise<Changes> {
  const isForward = landing.direction === 'forward';
  const changes: Changes = new Map();
  const staying = isForward ? [] : await fixesStaying(home, campaign, landing.stacks, tip);
  for (const name of landing.stacks) {
    const stack = campaign.stackNamed(name);
    const dossier = await readDossier(campaign.store, name);
    const change = await rootChange(home, { campaign, stack, dossier }, tip, isForward ? 'candidate' : 'baseline');
    if (isForward ? change.landed && change.fixed.length === 0 : !change.merged || change.overtaken) continue;

    for (const path of change.fixed) {
      if (!staying.includes(path)) changes.set(path, await sourceAt(join(change.tree.path, path)));
    }
    for (const [path, text] of change.edits) changes.set(path, text === undefined ? undefined : { text });
    const { lock } = change;
    const surveyed = lastUpgradePlan(dossier);
    const entries = (isForward ? surveyed?.to : change.from)?.providers ?? [];
    if (lock.kept === 'ignored' || entries.length === 0 || (isForward && change.overtaken)) continue;
    const text =
      lock.kept === 'nowhere' && surveyed?.planned ? await campaign.store.text(surveyed.planned.lockfile) : lock.text;
    changes.set(lock.path, { text: await withLockEntries(text, entries) });
  }
  return changes;
}

/** Roots that stay on the new provider keep the fixes that they share with those being reverted. */
export async function fixesStaying(
  home: string,
  campaign: Campaign,
  reverted: string[],
  tip: string,
): Promise<string[]> {
  const { stacks, fixes } = campaign.frozen;
  const leaving = new Set(reverted.map((name) => campaign.stackNamed(name).root));
  const isShared = fixes.some(({ path }) => ![...leaving].some((root) => isWithin(root, path)));
  const staying: RootChange[] = [];
  const isOther = (stack: FrozenStack) => !leaving.has(stack.root) && campaign.rootOf(stack).from;
  for (const stack of isShared ? stacks.filter(isOther) : []) {
    const change = await rootChange(
      home,
      { campaign, stack, dossier: await readDossier(campaign.store, stack.name) },
      tip,
      'baseline',
    );
    if (change.merged) staying.push(change);
  }
  return fixes.map(({ path }) => path).filter((path) => staying.some(({ isRead }) => isRead(path)));
}
