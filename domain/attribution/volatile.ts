import { changesAndOutputs, type Plan } from '../plan/plan.js';
import { canonical, equal, type Path } from '../plan/value.js';
import { plannedDifferences } from './differences.js';
import { hashOf, timeless } from './fingerprint.js';

/** The sides are apart, so that a present value that keeps moving does not hide what it is changed to. */
type Side = 'before' | 'after';

export const isVolatile = (volatile: Set<string>, key: string, path: Path, side: Side): boolean =>
  volatile.size > 0 && volatile.has(hashOf(key, path, side));

/** Opaque keys of the paths that two plans by one provider both change, but with different values. */
export function volatilePaths(a: Plan, b: Plan): string[] {
  const others = changesAndOutputs(b);
  const keys = new Set<string>();
  for (const [key, change] of changesAndOutputs(a)) {
    const other = others.get(key);
    if (!other || change.action === 'no-op') continue;
    const twins = new Map(plannedDifferences(b, other).map((twin) => [canonical(twin.path), twin]));
    for (const { path, before, after, recomputed } of plannedDifferences(a, change)) {
      const twin = recomputed ? undefined : twins.get(canonical(path));
      if (twin && timeless(after, a) !== timeless(twin.after, b)) keys.add(hashOf(key, path, 'after'));
      if (twin && !equal(before, twin.before)) keys.add(hashOf(key, path, 'before'));
    }
  }
  return [...keys].sort();
}
