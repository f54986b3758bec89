/** A value that only the apply will tell. */
export const UNKNOWN = Symbol('unknown');

export type Value = undefined | null | boolean | number | string | symbol | Value[] | ValueMap;
export interface ValueMap {
  [key: string]: Value;
}
export type Path = (string | number)[];

/** A number that a double would round is held as its digits, in a string with this prefix. */
export const EXACT_NUMBER = '\u0000#';

export const isMap = (value: Value): value is ValueMap =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const isExactNumber = (value: Value): boolean => typeof value === 'string' && value.startsWith(EXACT_NUMBER);

/** A string, number or boolean as Terraform would convert it to a string. */
export function scalarText(value: Value): string | undefined {
  if (typeof value === 'string') return isExactNumber(value) ? value.slice(EXACT_NUMBER.length) : value;
  return typeof value === 'number' || typeof value === 'boolean' ? String(value) : undefined;
}

/** Own members only, as users choose map keys such as `constructor`. */
export function child(value: Value, step: string | number): Value {
  if (Array.isArray(value)) return typeof step === 'number' ? value[step] : undefined;
  return isMap(value) && Object.hasOwn(value, step) ? value[step] : undefined;
}

/** Whatever lies inside an unknown value is unknown. */
export function valueAt(value: Value, path: Path): Value {
  let current = value;
  for (const step of path) {
    if (current === UNKNOWN) return UNKNOWN;
    current = child(current, step);
  }
  return current;
}

export const entriesOf = (value: Value): [string, Value][] => (isMap(value) ? Object.entries(value) : []);
export const itemsOf = (value: Value): Value[] => (Array.isArray(value) ? value : []);
export const childrenOf = (value: Value): Value[] => (isMap(value) ? Object.values(value) : itemsOf(value));

export function textAt(value: Value, first: string, second?: string): string | undefined {
  const found = second === undefined ? child(value, first) : child(child(value, first), second);
  return typeof found === 'string' ? found : undefined;
}

export function keysOfBoth(a: ValueMap, b: ValueMap): string[] {
  const keys = Object.keys(a);
  for (const key of Object.keys(b)) if (!Object.hasOwn(a, key)) keys.push(key);
  return keys;
}

export function contains(value: Value, leaf: Value): boolean {
  if (value === leaf) return true;
  if (Array.isArray(value)) return value.some((item) => contains(item, leaf));
  if (isMap(value)) for (const key in value) if (contains(value[key], leaf)) return true;
  return false;
}

export function equal(a: Value, b: Value): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (!isMap(a) || !isMap(b)) return false;
  let count = 0;
  for (const key in a) {
    if (!Object.hasOwn(b, key) || !equal(a[key], b[key])) return false;
    count++;
  }
  return count === Object.keys(b).length;
}

/** Text that is the same exactly when the values are equal. */
export function canonical(value: Value): string {
  if (value === UNKNOWN) return '?';
  if (value === undefined) return '-';
  if (Array.isArray(value)) return `[${value.map(canonical).join(',')}]`;
  if (!isMap(value)) return JSON.stringify(value);
  const members = Object.keys(value).sort();
  return `{${members.map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`).join(',')}}`;
}

export const dotted = (path: Path): string => path.join('.');
export const withoutIndexes = (path: Path): string => path.filter((step) => typeof step === 'string').join('.');

/** Whether one path is the other or lies inside it. */
export const overlap = (a: Path, b: Path): boolean => a.every((step, i) => i >= b.length || step === b[i]);

/** Orders by code unit, so that no locale changes a digest. */
export const byText = (a: string, b: string): number => (a < b ? -1 : Number(a > b));
