import { createHmac, hash } from 'node:crypto';
import type { Plan } from '../plan/plan.js';
import { canonical, type Value } from '../plan/value.js';

export type Fingerprinter = (...parts: Value[]) => string;

/** Keyed, so that a secret counts but cannot be guessed from its fingerprint. */
export const fingerprinter =
  (key: string): Fingerprinter =>
  (...parts) =>
    createHmac('sha256', key).update(canonical(parts)).digest('hex').slice(0, 32);

/** Unkeyed: only for what is no secret, or is a fingerprint already. */
export const hashOf = (...parts: Value[]): string => hash('sha256', canonical(parts)).slice(0, 32);

/** A planned value as text, with the plan's own timestamp taken out. */
export function timeless(value: Value, { timestamp }: Plan): string {
  const text = canonical(value);
  return timestamp ? text.replaceAll(timestamp, '\0now') : text;
}
