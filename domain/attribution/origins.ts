import { blockOf } from '../plan/configuration.js';
import type { Plan, PlannedChange } from '../plan/plan.js';
import {
  child,
  contains,
  isMap,
  overlap,
  type Path,
  UNKNOWN,
  type Value,
  valueAt,
  withoutIndexes,
} from '../plan/value.js';
import type { Origin } from './comparison.js';
import { type Difference, listDelta, type PlannedDifference, plannedDifferences } from './differences.js';
import { alike, isBlank, type Likeness, signature } from './meaning.js';
import { volatileKey } from './volatile.js';

export interface Pairing {
  baseline: Plan;
  candidate: Plan;
  /** The candidate was planned on a later state, so values from before the change are not comparable. */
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

/** Finds overlapping paths without comparing every pair, as a map can have thousands of keys. */
function indexByPath<T extends Difference>(all: T[]): (path: Path) => T[] {
  const [at, under] = [new Map<string, T[]>(), new Map<string, T[]>()];
  const add = (index: Map<string, T[]>, name: string, item: T) =>
    index.get(name)?.push(item) ?? index.set(name, [item]);
  const prefixes = (path: Path) => path.map((_, length) => withoutIndexes(path.slice(0, length)));
  for (const item of all) {
    add(at, withoutIndexes(item.path), item);
    for (const prefix of new Set(prefixes(item.path))) add(under, prefix, item);
  }
  return (path) => {
    const name = withoutIndexes(path);
    const above = [...new Set([...prefixes(path), name])].flatMap((prefix) => at.get(prefix) ?? []);
    return [...new Set([...above, ...(under.get(name) ?? [])])];
  };
}

/** Whether two plans make the same change, as opposed to changing the same path. */
function isSameChange(old: Difference, change: Difference, pairing: Pairing): boolean {
  const after: Likeness = { clocks: [pairing.baseline.timestamp, pairing.candidate.timestamp] };
  const before: Likeness = { anyNewMembers: true };
  if (old.after === undefined && change.after === UNKNOWN) return false;
  if (alike(old.after, change.after, after) && (pairing.stateMoved || alike(old.before, change.before, before))) {
    return true;
  }
  if (![old.before, old.after, change.before, change.after].every(Array.isArray)) return false;
  // The items that stay may have gained attributes.
  const [first, second] = [listDelta(old), listDelta(change)];
  if (second.added.length + second.removed.length === 0) return false;
  return alike(first.added, second.added, after) && alike(first.removed, second.removed, before);
}

/** Whether a value that only the new provider plans for a created object is what such an object had all along. */
function restatesCreated({ key, change }: Pair, { path, after }: Difference, { candidate }: Pairing): boolean {
  if (isBlank(after) || alike(valueAt(candidate.refreshed.get(key)?.before, path), after)) return true;
  return isInherited(candidate, change, path) || isDerived(change, path);
}

/** These repeat other attributes, where a real change shows. */
const isDerived = ({ after }: PlannedChange, [name]: Path): boolean =>
  (name === 'tags_all' && child(after, 'tags') !== undefined) ||
  ((name === 'effective_labels' || name === 'terraform_labels') && child(after, 'labels') !== undefined);

/** A region or project that the block does not set comes from the provider's own configuration. */
export function isInherited(plan: Plan, { address }: PlannedChange, path: Path): boolean {
  const [name] = path;
  if (path.length > 1 || (name !== 'region' && name !== 'project')) return false;
  const block = blockOf(plan, address);
  return block !== undefined && child(block.expressions, name) === undefined;
}

function originOf(pair: Pair, difference: PlannedDifference, near: PlannedDifference[], pairing: Pairing): Attributed {
  const { key, old, change } = pair;
  const { path } = difference;
  const as = (origin: Origin, planned?: Difference): Attributed => ({ ...difference, origin, old: planned });
  if (!old) return as('upgrade');
  if (difference.marked !== undefined)
    return as(near.some((d) => d.marked === difference.marked) ? 'drift' : 'upgrade');

  const planned: Difference = { path, before: valueAt(old.before, path), after: valueAt(old.after, path) };
  const overlapping = near.filter((other) => other.marked === undefined && overlap(other.path, path));
  const isTwin = (other: Difference) =>
    other.path.length === path.length && !overlap(other.path, path) && isSameChange(other, difference, pairing);
  const created = change.action === 'create' && old.action === 'create';

  if (overlapping.length > 0) {
    if (pairing.volatile.has(volatileKey(key, path)) || isSameChange(planned, difference, pairing)) return as('drift');
    // The new provider says more exactly which part of a configured value is unknown.
    const vague = overlapping.some((other) => other.after === UNKNOWN && !other.recomputed && isCoarser(other));
    if (vague || (planned.after === UNKNOWN && contains(difference.after, UNKNOWN))) return as('drift');
  }
  // The same item of a set, printed at another index.
  if (near.some(isTwin)) return as('drift');
  const unplanned = planned.after === undefined || planned.after === null || planned.after === UNKNOWN;
  if (created && unplanned && restatesCreated(pair, difference, pairing)) return as('drift');
  // Rewriting an object or a block respells its unset attributes, and a new schema has more of them.
  const respelled = isBlank(difference.before) && isBlank(difference.after) && !difference.forces;
  const sameBlock = path.some((step) => typeof step === 'number') && rewritesBlock(old, path);
  if (respelled && (old.action === 'replace' || sameBlock)) return as('drift');
  if (
    old.action === 'replace' &&
    unplanned &&
    (isInherited(pairing.candidate, change, path) || isDerived(change, path))
  ) {
    return as('drift');
  }
  const changesToo = overlapping.some((other) => !other.recomputed) && !alike(planned.before, planned.after);
  return changesToo && !created ? as('both', planned) : as('upgrade', created ? planned : undefined);

  function isCoarser(other: Difference): boolean {
    return other.path.length < path.length || isMap(difference.after) || Array.isArray(difference.after);
  }
}

function rewritesBlock({ before, after }: PlannedChange, [name = '']: Path): boolean {
  const written = (value: Value) => signature(child(value, name));
  return written(before) !== written(after);
}

export interface Attribution {
  /** Without the computed attributes that merely become unknown. */
  differences: Attributed[];
  recomputed: PlannedDifference[];
  /** What only the old provider plans. */
  vanished: PlannedDifference[];
}

/** Gives each attribute that the candidate changes its origin. */
export function attribute(pair: Pair, pairing: Pairing): Attribution {
  const all = plannedDifferences(pairing.candidate, pair.change);
  const old = pair.old ? plannedDifferences(pairing.baseline, pair.old) : [];
  const [nearOld, nearNew] = [indexByPath(old), indexByPath(all)];
  // A value that the old provider would have set at creation, and that the new one leaves to the remote side.
  const dropped =
    pair.old?.action === 'create' && pair.change.action === 'create' && pair.change.mode !== 'output'
      ? old.flatMap((was) => droppedDefault(was, pair.change))
      : [];
  return {
    differences: [
      ...all.filter((d) => !d.recomputed).map((d) => originOf(pair, d, nearOld(d.path), pairing)),
      ...dropped.filter(({ path }) => nearNew(path).every((d) => d.recomputed)),
    ],
    recomputed: all.filter((d) => d.recomputed),
    vanished: old.filter((d) => !d.recomputed && nearNew(d.path).length === 0),
  };
}

function droppedDefault(old: PlannedDifference, change: PlannedChange): Attributed[] {
  const after = valueAt(change.after, old.path);
  if (old.after === UNKNOWN || isBlank(old.after) || (after !== null && after !== UNKNOWN)) return [];
  return isDerived(change, old.path) ? [] : [{ ...old, after, origin: 'upgrade', old }];
}
