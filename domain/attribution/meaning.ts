import { documentIn } from '../plan/parse-json.js';
import { canonical, child, entriesOf, isMap, keysOfBoth, scalarText, UNKNOWN, type Value } from '../plan/value.js';

/** The values that providers use for "not set". A block counts when all it says is that it is off. */
export function isBlank(value: Value): boolean {
  if (Array.isArray(value)) return value.every(isDisabledBlock);
  if (isMap(value)) return Object.values(value).every(isBlank);
  return !value || value === 'false' || value === '0';
}

const isDisabledBlock = (block: Value): boolean =>
  (child(block, 'enabled') === false || child(block, 'enable') === false) && isBlank(block);

export const isAbsent = (value: Value): boolean => value === null || value === undefined;

/** In a policy, order is free, one item stands for a list of one, and an empty Sid is no Sid. */
function tidyPolicy(value: Value): Value {
  if (isMap(value)) {
    const members = entriesOf(value).filter(([key, item]) => key !== 'Sid' || item !== '');
    return Object.fromEntries(members.map(([key, item]) => [key, tidyPolicy(item)]));
  }
  if (!Array.isArray(value)) return scalarText(value) ?? value;
  const items = new Map(value.map(tidyPolicy).map((item) => [canonical(item), item]));
  const sorted = [...items.keys()].sort().map((text) => items.get(text));
  return sorted.length === 1 ? sorted[0] : sorted;
}

/** Whether two strings hold the same JSON document, differently written. */
export function isSameDocument(a: Value, b: Value): boolean {
  const first = documentIn(a);
  const second = first && documentIn(b);
  if (!first || !second) return false;
  const tidy = child(first, 'Statement') === undefined ? (document: Value) => document : tidyPolicy;
  return canonical(tidy(first)) === canonical(tidy(second));
}

/** Azure ids ignore letter case, and a Google link is its resource name behind any API version. */
function spelling(value: Value): string {
  const text = scalarText(value) ?? '\0';
  if (/^\/subscriptions\//i.test(text)) return JSON.stringify(text.toLowerCase());
  return JSON.stringify(text.replace(/^https:\/\/[a-z]+\.googleapis\.com\/compute\/\w+\/(?=projects\/)/, ''));
}

/** The same for values that differ only in type, in blank members or in the order of lists of scalars. */
export function signature(value: Value): string {
  if (isBlank(value)) return '';
  if (value === UNKNOWN) return '?';
  if (Array.isArray(value)) {
    const items = value.map((item) => (typeof item === 'object' ? signature(item) : spelling(item)));
    return `[${(value.some(isMap) ? items : items.sort()).join(',')}]`;
  }
  if (!isMap(value)) return spelling(value);
  const members = entriesOf(value).filter(([, item]) => !isBlank(item));
  return `{${members
    .map(([key, item]) => `${JSON.stringify(key)}:${signature(item)}`)
    .sort()
    .join(',')}}`;
}

export function meansTheSame(a: Value, b: Value): boolean {
  if (a === UNKNOWN || b === UNKNOWN) return false;
  return signature(a) === signature(b) || isSameDocument(a, b);
}

const INSTANT = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)/g;

export interface Likeness {
  /** When the two plans were made: `plantimestamp()` and offsets from it are alike under both. */
  clocks?: [string | undefined, string | undefined];
  /** Members that only one schema has do not count, whatever they hold. */
  anyNewMembers?: boolean;
}

function relativeTo(text: string, clock: string): string {
  return text.replace(INSTANT, (instant) => `\0${Date.parse(instant) - Date.parse(clock)}`);
}

/** Past this length, blocks are compared in order only, as pairing them freely is quadratic. */
export const MAX_PAIRED = 500;

/** A new member changes the order in which a set is printed, so blocks pair up freely. */
function alikeLists(a: Value[], b: Value[], how: Likeness): boolean {
  if (a.length !== b.length) return false;
  if (a.every((item, i) => alike(item, b[i], how))) return true;
  if (a.length > MAX_PAIRED) return signature(a) === signature(b);
  const left = [...b];
  return a.every((item) => {
    const index = left.findIndex((other) => alike(item, other, how));
    return index >= 0 && left.splice(index, 1).length > 0;
  });
}

/** Whether the old provider's value and the new one's are one value, seen through two schemas. */
export function alike(old: Value, value: Value, how: Likeness = {}): boolean {
  if (old === value) return true;
  if (old === UNKNOWN || value === UNKNOWN) return old === undefined || value === undefined;
  if (isBlank(old) && isBlank(value)) return true;
  if (Array.isArray(old) && Array.isArray(value)) return alikeLists(old, value, how);
  if (Array.isArray(old) && old.length === 1 && isMap(value)) return alike(old[0], value, how);
  if (isMap(old) && isMap(value)) {
    return keysOfBoth(old, value).every((key) => {
      const [a, b] = [child(old, key), child(value, key)];
      return (how.anyNewMembers === true && (a === undefined || b === undefined)) || alike(a, b, how);
    });
  }
  const [a, b] = [scalarText(old), scalarText(value)];
  if (a === undefined || b === undefined) return false;
  const [oldClock, clock] = how.clocks ?? [];
  return a === b || (!!oldClock && !!clock && relativeTo(a, oldClock) === relativeTo(b, clock));
}
