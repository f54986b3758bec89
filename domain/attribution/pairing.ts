import { blockOf } from '../plan/configuration.js';
import type { Plan, PlannedChange } from '../plan/plan.js';
import { child, type Path } from '../plan/value.js';
import type { Origin } from './comparison.js';
import type { Difference, PlannedDifference } from './differences.js';
import type { Likeness } from './meaning.js';

export interface Pairing {
  baseline: Plan;
  candidate: Plan;
  /** The candidate was planned on a later state, so only a change that starts from the same value is the same. */
  stateMoved: boolean;
  volatile: Set<string>;
}

/** One object in both plans. */
export interface Pair {
  key: string;
  old?: PlannedChange;
  change: PlannedChange;
}

export interface Attributed extends PlannedDifference {
  origin: Origin;
  /** What the old provider plans at this path. */
  old?: Difference;
}

export const clocksOf = ({ baseline, candidate }: Pairing): Likeness => ({
  clocks: [baseline.timestamp, candidate.timestamp],
});

/** Attributes that repeat another one, where a real change shows. */
export const COPIES = new Map([
  ['tags_all', 'tags'],
  ['effective_labels', 'labels'],
  ['terraform_labels', 'labels'],
]);

export const isCopy = ([name]: Path): boolean => COPIES.has(String(name));

/** A region or project that the block does not set comes from the provider's own configuration. */
export function isInherited(plan: Plan, { address }: PlannedChange, path: Path): boolean {
  const [name] = path;
  if (path.length > 1 || (name !== 'region' && name !== 'project')) return false;
  const block = blockOf(plan, address);
  return block !== undefined && child(block.expressions, name) === undefined;
}
