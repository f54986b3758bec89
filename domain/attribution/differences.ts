import { blockOf, expressionsAt, literalsAt, sourcesOf } from '../plan/configuration.js';
import type { Plan, PlannedChange } from '../plan/plan.js';
import {
  canonical,
  child,
  entriesOf,
  equal,
  isMap,
  itemsOf,
  overlap,
  type Path,
  scalarText,
  UNKNOWN,
  type Value,
  valueAt,
} from '../plan/value.js';
import { isAbsent, isBlank, signature } from './meaning.js';

export interface Difference {
  path: Path;
  before: Value;
  after: Value;
}

export interface PlannedDifference extends Difference {
  /** Terraform names this path as a reason to replace. */
  forces: boolean;
  /** A computed attribute that merely becomes unknown. */
  recomputed: boolean;
  /** Set when only the sensitivity changes. */
  marked?: boolean;
}

/** The indexes of the items of `list` that `other` has no match for. */
function unmatched(list: Value[], other: Value[], identify: (item: Value) => string): number[] {
  const available = new Map<string, number>();
  for (const id of other.map(identify)) available.set(id, (available.get(id) ?? 0) + 1);
  return [...list.keys()].filter((index) => {
    const id = identify(list[index]);
    const count = available.get(id) ?? 0;
    available.set(id, count - 1);
    return count <= 0;
  });
}

/** What a change of a list takes away and adds. Items that only change their spelling are neither. */
export function listDelta({ before, after }: Difference): { removed: Value[]; added: Value[] } {
  const [old, items] = [itemsOf(before), itemsOf(after)];
  return {
    removed: unmatched(old, items, signature).map((index) => old[index]),
    added: unmatched(items, old, signature).map((index) => items[index]),
  };
}

/** A set is printed in the order of its values, so one changed item can shift the rest: equal items pair up first. */
function collectItems(before: Value[], after: Value[], path: Path, found: Difference[]): void {
  const identify = (item: Value) => (isMap(item) ? signature(item) : canonical(item));
  const [gone, come] = [unmatched(before, after, identify), unmatched(after, before, identify)];
  if (come.length === 0 && after.some((item, i) => identify(item) !== identify(before[i]))) {
    found.push({ path, before, after });
    return;
  }
  const partners = new Map(come.map((index, nth) => [index, gone[nth] ?? index]));
  after.forEach((item, index) => {
    const partner = partners.get(index);
    if (partner !== undefined) collect(before[partner], item, [...path, index], found);
    else if (identify(item) === identify(before[index])) collect(before[index], item, [...path, index], found);
  });
}

function collect(before: Value, after: Value, path: Path, found: Difference[]): void {
  if (before === after) return;
  if (isMap(before) && isMap(after)) {
    for (const key in after) {
      if (before[key] === after[key]) continue;
      const old = child(before, key);
      if (!equal(old, after[key])) collect(old, after[key], [...path, key], found);
    }
    for (const key in before) if (!Object.hasOwn(after, key)) collect(before[key], undefined, [...path, key], found);
  } else if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
    if (after.length === 1) collect(before[0], after[0], [...path, 0], found);
    else collectItems(before, after, path, found);
  } else found.push({ path, before, after });
}

/** Maps are compared by key and lists of one length by item. Any other difference is one at its own path. */
export function differences(before: Value, after: Value): Difference[] {
  const found: Difference[] = [];
  collect(before, after, [], found);
  return found;
}

/** Every scalar inside a value, and every empty list or map. */
export function leaves(value: Value, path: Path = []): [Path, Value][] {
  const members: [string | number, Value][] = Array.isArray(value) ? [...value.entries()] : entriesOf(value);
  return members.length === 0 ? [[path, value]] : members.flatMap(([step, item]) => leaves(item, [...path, step]));
}

const markedPaths = (marks: Value): Path[] => leaves(marks).flatMap(([path, mark]) => (mark === true ? [path] : []));

function markDifferences({ before, after, beforeMarks, afterMarks }: PlannedChange): PlannedDifference[] {
  const only = (these: Value, those: Value, marked: boolean) =>
    markedPaths(these)
      .filter((path) => valueAt(those, path) !== true && equal(valueAt(before, path), valueAt(after, path)))
      .map((path) => ({ path, before: valueAt(before, path), after: valueAt(after, path) }))
      .map((difference) => ({ ...difference, forces: false, recomputed: false, marked }));
  return [...only(afterMarks, beforeMarks, true), ...only(beforeMarks, afterMarks, false)];
}

/** Whether an unknown value comes from the configuration, not from the provider's own bookkeeping. */
function isConfigured(plan: Plan, change: PlannedChange, { path, before }: Difference): boolean {
  if (change.mode === 'output') return true;
  const block = blockOf(plan, change.address);
  if (!block) return change.action === 'update' && !isBlank(before) && path[0] !== 'id';
  const literals = literalsAt(block.expressions, path);
  // A provider may fill in `""` or `[]`, as if it were unset.
  if (literals.length > 0 && literals.every((literal) => !isBlank(literal))) return true;
  const expressions = expressionsAt(block, path).filter((node) => child(node, 'constant_value') === undefined);
  if (expressions.length === 0) return false;
  // An unset value that refers only to variables is usually a module passing null to a computed attribute.
  if (!isBlank(before) || sourcesOf(plan, block.scope, expressions).length > 0) return true;
  return change.action === 'update' && leaves(expressions).some(([, name]) => scalarText(name)?.startsWith('local.'));
}

function findDifferences(plan: Plan, change: PlannedChange): PlannedDifference[] {
  if (change.action !== 'create' && change.action !== 'update' && change.action !== 'replace') return [];
  const found: PlannedDifference[] = differences(change.before ?? {}, change.after ?? {})
    .filter(({ after }) => change.action !== 'create' || !isAbsent(after))
    .map((difference) => {
      const forces = change.replacePaths.some((path) => overlap(path, difference.path));
      // Terraform blames a whole block even when only one of its members forces the replacement.
      const blamed = change.replacePaths.some(
        (path) => path.length >= difference.path.length && overlap(path, difference.path),
      );
      const recomputed = difference.after === UNKNOWN && !blamed && !isConfigured(plan, change, difference);
      return { path: difference.path, before: difference.before, after: difference.after, forces, recomputed };
    });
  for (const path of change.replacePaths) {
    const within = found.filter((difference) => overlap(path, difference.path));
    if (within.every(({ recomputed }) => recomputed)) for (const difference of within) difference.recomputed = false;
    if (within.length > 0) continue;
    const [before, after] = [valueAt(change.before, path), valueAt(change.after, path)];
    found.push({ path, before, after, forces: true, recomputed: false });
  }
  if (change.action !== 'update' || equal(change.beforeMarks, change.afterMarks)) return found;
  const marks = markDifferences(change);
  return [...found, ...marks.filter(({ after }) => found.length === 0 || !isAbsent(after))];
}

const known = new WeakMap<PlannedChange, PlannedDifference[]>();

/** What one plan does to one object, attribute by attribute. */
export function plannedDifferences(plan: Plan, change: PlannedChange): PlannedDifference[] {
  const found = known.get(change) ?? findDifferences(plan, change);
  known.set(change, found);
  return found;
}
