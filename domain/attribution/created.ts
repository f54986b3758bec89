import type { PlannedChange } from '../plan/plan.js';
import { contains, UNKNOWN, valueAt } from '../plan/value.js';
import { type Difference, differences } from './differences.js';
import { alike, isAbsent, isBlank } from './meaning.js';
import { type Attributed, clocksOf, isCopy, isInherited, type Pair, type Pairing } from './pairing.js';
import { isVolatile } from './volatile.js';

/**
 * Both providers create the object, so the upgrade's part is how the two would differ. In the result, `before` is
 * what the old provider would have set.
 */
export function compareCreated({ key, change }: Pair, old: PlannedChange, pairing: Pairing): Attributed[] {
  const { candidate, volatile } = pairing;
  const agree = (before: Difference['before'], after: Difference['after']) => alike(before, after, clocksOf(pairing));

  function matters({ path, before, after }: Difference): boolean {
    const top = path.slice(0, 1);
    if (after === undefined && path.length === 1) return false;
    if (agree(before, after) || isVolatile(volatile, key, top, 'after')) return false;
    if (after === UNKNOWN) return !isBlank(before) && !contains(before, UNKNOWN) && !isCopy(path);
    if (!isAbsent(before) && before !== UNKNOWN) return true;
    // The old provider did not say. It is no news if the object had this value before it was lost.
    const had = valueAt(candidate.refreshed.get(key)?.before, path);
    const restated = isBlank(after) || agree(had, after) || isInherited(candidate, change, path) || isCopy(path);
    return !restated && !(before === UNKNOWN && contains(after, UNKNOWN));
  }

  const verdicts = new Map<string | number | undefined, boolean>();
  const differsAtTop = ({ path }: Difference) => {
    const top = path.slice(0, 1);
    if (!verdicts.has(top[0])) verdicts.set(top[0], !agree(valueAt(old.after, top), valueAt(change.after, top)));
    return verdicts.get(top[0]);
  };
  return differences(old.after, change.after)
    .filter((difference) => differsAtTop(difference) && matters(difference))
    .map((difference) => ({ ...difference, forces: false, recomputed: false, origin: 'upgrade' }));
}
