import { changesAndOutputs, type Plan } from '../plan/plan.js';
import { equal, type Path } from '../plan/value.js';
import { plannedDifferences } from './differences.js';
import { hashOf, timeless } from './fingerprint.js';

export const volatileKey = (key: string, path: Path): string => hashOf(key, path);

/** Opaque keys of the paths that two plans by one provider both change, but with different values. */
export function volatilePaths(a: Plan, b: Plan): string[] {
  const others = changesAndOutputs(b);
  const keys = new Set<string>();
  for (const [key, change] of changesAndOutputs(a)) {
    const other = others.get(key);
    if (!other || change.action === 'no-op') continue;
    const twins = new Map(plannedDifferences(b, other).map((twin) => [volatileKey(key, twin.path), twin]));
    for (const { path, before, after, recomputed } of plannedDifferences(a, change)) {
      const twin = recomputed ? undefined : twins.get(volatileKey(key, path));
      if (twin && (timeless(after, a) !== timeless(twin.after, b) || !equal(before, twin.before))) {
        keys.add(volatileKey(key, path));
      }
    }
  }
  return [...keys].sort();
}
