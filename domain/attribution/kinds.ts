import { blockOf, expressionsAt } from '../plan/configuration.js';
import { canonical, contains, isMap, itemsOf, scalarText, UNKNOWN, type Value, valueAt } from '../plan/value.js';
import type { AttributeKind } from './comparison.js';
import { listDelta } from './differences.js';
import { alike, isAbsent, isBlank, isSameDocument, meansTheSame } from './meaning.js';
import { type Attributed, isInherited, type Pair, type Pairing } from './pairing.js';

export interface Kind {
  kind: AttributeKind;
  real: boolean;
}

/** A guard that Terraform itself enforces. Gaining it changes nothing remote and loosens nothing. */
const isNewGuard = ({ path, before, after }: Attributed): boolean =>
  isAbsent(before) && after === true && /^deletion_protection(_enabled)?$/.test(String(path.at(-1)));

function spellingKind(before: Value, after: Value): AttributeKind {
  if (isBlank(before)) return 'records-existing';
  if (isSameDocument(before, after)) return 'reformatted';
  if (scalarText(before) !== undefined) return typeof before === typeof after ? 'reformatted' : 'type-change';
  const sorted = (list: Value) => canonical(itemsOf(list).map(canonical).sort());
  return Array.isArray(before) && sorted(before) === sorted(after) ? 'reordered' : 'records-existing';
}

function isReordered(difference: Attributed): boolean {
  if (!Array.isArray(difference.before) || !Array.isArray(difference.after)) return false;
  const { added, removed } = listDelta(difference);
  return added.length + removed.length === 0;
}

/** Names the upgrade's part in a change, and says whether the object would really differ for it. */
export function kindOf({ key, change }: Pair, difference: Attributed, pairing: Pairing): Kind {
  const { path, before, after, old, origin } = difference;
  if (difference.marked !== undefined) {
    return { kind: difference.marked ? 'newly-sensitive' : 'no-longer-sensitive', real: false };
  }
  const block = blockOf(pairing.candidate, change.address);
  const configured = change.mode === 'output' || !block || expressionsAt(block, path).length > 0;
  if (after === UNKNOWN) return { kind: configured ? 'becomes-unknown' : 'changed-default', real: true };
  // Inside a new block, unknown members are mostly the computed ones.
  const fromElsewhere = (item: Value) => item === UNKNOWN || (!isMap(item) && contains(item, UNKNOWN));
  if (configured && itemsOf(after).some(fromElsewhere)) return { kind: 'becomes-unknown', real: true };

  const oldObject = pairing.stateMoved || origin === 'drift' ? undefined : pairing.baseline.prior.get(key)?.values;
  const held = valueAt(oldObject, path);
  // With drift on the same path, the upgrade's part is the difference between the two outcomes.
  const from = old && alike(old.before, before, { anyNewMembers: true }) ? old.after : before;
  const forgotten = !old && isBlank(before) && !isBlank(held);
  if (meansTheSame(from, after) && !forgotten) return { kind: spellingKind(from, after), real: false };
  if (isReordered(difference)) return { kind: 'reordered', real: true };

  const isNew = oldObject !== undefined && held === undefined && path.length === 1;
  if (isNew && isAbsent(before) && isInherited(pairing.candidate, change, path)) {
    return { kind: 'records-existing', real: false };
  }
  if (isNew) return { kind: 'newly-managed', real: !isNewGuard(difference) };
  if (oldObject !== undefined && !alike(held, before, { anyNewMembers: true })) {
    return { kind: 'read-differently', real: true };
  }
  return { kind: configured || origin === 'drift' ? 'changed-value' : 'changed-default', real: true };
}
