import type { PlannedChange } from '../plan/plan.js';
import { canonical, contains, type Path, UNKNOWN, valueAt, withoutIndexes } from '../plan/value.js';
import type { Origin } from './comparison.js';
import { compareCreated } from './created.js';
import { type Difference, listDelta, type PlannedDifference, plannedDifferences } from './differences.js';
import { alike, isAbsent, isBlank, MAX_PAIRED, meansTheSame } from './meaning.js';
import { type Attributed, clocksOf, isCopy, isInherited, type Pair, type Pairing } from './pairing.js';
import { isVolatile } from './volatile.js';

/** One plan's differences for one object, indexed, as a map or a list can have thousands. */
interface Side {
  change: PlannedChange;
  overlapping(path: Path): PlannedDifference[];
  /** The same attribute in other items of the same list. */
  inOtherItems(path: Path): PlannedDifference[];
  /** Whether the path lies in a list of blocks that really changes. */
  rewritesBlock(path: Path): boolean;
}

function sideOf(change: PlannedChange, all: PlannedDifference[]): Side {
  const index = () => new Map<string, PlannedDifference[]>();
  const [at, under, byName] = [index(), index(), index()];
  const add = (map: typeof at, name: string, item: PlannedDifference) =>
    map.get(name)?.push(item) ?? map.set(name, [item]);
  const above = (path: Path) => path.map((_, length) => canonical(path.slice(0, length)));
  for (const item of all) {
    add(at, canonical(item.path), item);
    add(byName, withoutIndexes(item.path), item);
    for (const prefix of above(item.path)) add(under, prefix, item);
  }
  const rewritten = new Set(all.filter((d) => !d.recomputed && !meansTheSame(d.before, d.after)).map((d) => d.path[0]));
  return {
    change,
    rewritesBlock: (path) => typeof path[1] === 'number' && rewritten.has(path[0]),
    overlapping(path) {
      const name = canonical(path);
      return [...[name, ...above(path)].flatMap((prefix) => at.get(prefix) ?? []), ...(under.get(name) ?? [])];
    },
    inOtherItems(path) {
      const named = byName.get(withoutIndexes(path)) ?? [];
      return named.length > MAX_PAIRED ? [] : named.filter((other) => other.path.length === path.length);
    },
  };
}

/** Whether two plans make the same change, as opposed to changing the same path. */
function isSameChange(old: Difference, change: Difference, key: string, pairing: Pairing): boolean {
  const varies = (side: 'before' | 'after') => isVolatile(pairing.volatile, key, change.path, side);
  // What every apply writes anew starts from another value on a later state. A fixed value that does is being undone.
  const isRenewed = () =>
    varies('after') ||
    contains(change.after, UNKNOWN) ||
    !alike(old.after, change.after) ||
    (isAbsent(change.after) &&
      [pairing.baseline, pairing.candidate].every((plan) => plan.changes.get(key)?.action === 'replace'));
  const sameBefore = (a: Difference['before'], b: Difference['before']) =>
    varies('before') || alike(a, b, { anyNewMembers: true }) || (pairing.stateMoved && isRenewed());
  if (old.after === undefined && change.after === UNKNOWN) return false;
  if (varies('after') || alike(old.after, change.after, clocksOf(pairing)))
    return sameBefore(old.before, change.before);
  if (![old.before, old.after, change.before, change.after].every(Array.isArray)) return false;
  // The items that stay may have gained attributes.
  const [first, second] = [listDelta(old), listDelta(change)];
  return (
    second.added.length + second.removed.length > 0 &&
    alike(first.added, second.added, clocksOf(pairing)) &&
    alike(first.removed, second.removed, { anyNewMembers: true })
  );
}

/** A new attribute changes the order in which a set is printed, so the same change can have another index. */
function isInSameItem(a: Side, aPath: Path, b: Side, bPath: Path): boolean {
  const depth = aPath.findIndex((step, i) => step !== bPath[i]) + 1;
  const item = ({ change }: Side, path: Path) => valueAt(change.after, path.slice(0, depth));
  return depth > 0 && alike(item(a, aPath), item(b, bPath), { anyNewMembers: true });
}

function originOf(key: string, difference: PlannedDifference, old: Side, side: Side, pairing: Pairing): Attributed {
  const { path, before, after, marked } = difference;
  const as = (origin: Origin, planned?: Difference): Attributed => ({ origin, old: planned, ...difference });
  const overlapping = old.overlapping(path).filter((other) => other.marked === marked);
  if (marked !== undefined) return as(overlapping.length > 0 ? 'drift' : 'upgrade');

  const planned: Difference = overlapping.find((other) => other.path.length === path.length) ?? {
    path,
    before: valueAt(old.change.before, path),
    after: valueAt(old.change.after, path),
  };
  if (overlapping.length > 0 && isSameChange(planned, difference, key, pairing)) return as('drift');
  // The new provider says more exactly which part of a configured value is unknown.
  const vague = overlapping.some(
    (other) => other.after === UNKNOWN && !other.recomputed && other.path.length < path.length,
  );
  if (vague || (planned.after === UNKNOWN && contains(after, UNKNOWN))) return as('drift');

  const isTwin = (other: Difference) =>
    isSameChange(other, difference, key, pairing) && isInSameItem(old, other.path, side, path);
  if (old.inOtherItems(path).some(isTwin)) return as('drift');

  // Rewriting an object or a block respells its unset attributes, and a new schema has more of them.
  const replaced = old.change.action === 'replace';
  const respelled = isBlank(before) && isBlank(after) && !difference.forces;
  if (respelled && isBlank(planned.after) && (replaced || old.rewritesBlock(path))) return as('drift');
  const unsaid = isAbsent(planned.after) || planned.after === UNKNOWN;
  const restated = isBlank(after) && isBlank(before);
  if (replaced && unsaid && !difference.forces) {
    if (restated || isCopy(path) || (isAbsent(before) && isInherited(pairing.candidate, side.change, path)))
      return as('drift');
  }

  const changesToo = overlapping.some((other) => !other.recomputed) && !alike(planned.before, planned.after);
  return changesToo ? as('both', planned) : as('upgrade');
}

export interface Attribution {
  /** Without the computed attributes that merely become unknown. For a created object, only the upgrade's part. */
  differences: Attributed[];
  /** What only the old provider plans. */
  vanished: PlannedDifference[];
}

/** Gives each attribute that the candidate changes its origin. */
export function attribute(pair: Pair, pairing: Pairing): Attribution {
  const { key, old, change } = pair;
  if (change.action === 'create' && change.mode !== 'output') {
    return { differences: old?.action === 'create' ? compareCreated(pair, old, pairing) : [], vanished: [] };
  }
  const all = plannedDifferences(pairing.candidate, change);
  const own = all.filter(({ recomputed }) => !recomputed);
  const planned = old ? plannedDifferences(pairing.baseline, old) : [];
  if (!old || planned.length === 0) return { differences: own.map((d) => ({ origin: 'upgrade', ...d })), vanished: [] };

  const [oldSide, side] = [sideOf(old, planned), sideOf(change, all)];
  const isStillPlanned = ({ path }: Difference) =>
    side.overlapping(path).length > 0 || side.inOtherItems(path).some((d) => isInSameItem(oldSide, path, side, d.path));
  return {
    differences: own.map((difference) => originOf(key, difference, oldSide, side, pairing)),
    vanished: planned.filter((difference) => !difference.recomputed && !isStillPlanned(difference)),
  };
}
