import { posix } from 'node:path';
import type { Expression } from './expressions.js';

/** Stands for a value, or a part of a string, that only a run could tell. */
export const UNKNOWN = '\u{F0001}';

/** Numbers and booleans are their text. An object's members are worked out when they are asked for. */
export type Value = string | Value[] | Members;
export type Members = Map<string, () => Value>;
export type Functions = Record<string, (...values: Value[]) => Value>;

export interface Scope {
  names: Members;
  functions?: Functions;
  /** Sees each value that goes into something that is not evaluated. */
  escapes?: (value: Value) => void;
}

/** Values that refer to each other can double at every step. */
const MAX_LENGTH = 2 ** 18;

export const isKnown = (value: Value | undefined): value is string =>
  typeof value === 'string' && !value.includes(UNKNOWN);
export const textOf = (value: Value | undefined): string => (typeof value === 'string' ? value : UNKNOWN);
export const membersOf = (value: Value | undefined): Members => (value instanceof Map ? value : new Map());
export const memberOf = (value: Value | undefined, key: string): Value =>
  (Array.isArray(value) ? value[Number(key)] : membersOf(value).get(key)?.()) ?? UNKNOWN;
export const objectOf = (values: Record<string, Value>): Members =>
  new Map(Object.entries(values).map(([key, value]) => [key, () => value]));

/** Works the value out once. One that needs itself is unknown. */
export function once(compute: () => Value): () => Value {
  let value: Value | undefined;
  return () => {
    if (value !== undefined) return value;
    value = UNKNOWN;
    value = compute();
    return value;
  };
}

export const lazily = (attributes: Iterable<[string, Expression]>, scope: Scope): Members =>
  new Map([...attributes].map(([key, expression]) => [key, once(() => evaluate(expression, scope))]));

/** The value of parsed JSON or YAML. */
export function fromData(data: unknown): Value {
  if (Array.isArray(data)) return data.map(fromData);
  if (typeof data === 'string' || typeof data === 'number' || typeof data === 'boolean') return String(data);
  if (typeof data !== 'object' || data === null) return UNKNOWN;
  return new Map(Object.entries(data).map(([key, each]) => [key, once(() => fromData(each))]));
}

/** A function of strings that gives up unless all of them are known. */
export const ofKnown =
  (compute: (...texts: string[]) => Value) =>
  (...values: Value[]): Value =>
    values.length >= compute.length && values.every(isKnown) ? compute(...values) : UNKNOWN;

const firstKnown = (...values: Value[]) => values.find((value) => value !== UNKNOWN && value !== '') ?? UNKNOWN;
const same = (value: Value = UNKNOWN) => value;

const FUNCTIONS: Functions = {
  '==': ofKnown((a, b) => String(a === b)),
  '!=': ofKnown((a, b) => String(a !== b)),
  '?': (test, yes = UNKNOWN, no = UNKNOWN) => (test === 'true' ? yes : test === 'false' ? no : UNKNOWN),
  basename: ofKnown((path) => posix.basename(path)),
  dirname: ofKnown((path) => posix.dirname(path)),
  lower: (text) => textOf(text).toLowerCase(),
  upper: (text) => textOf(text).toUpperCase(),
  trimspace: (text) => textOf(text).trim(),
  chomp: (text) => textOf(text).trimEnd(),
  trimprefix: ofKnown((text, start) => (text.startsWith(start) ? text.slice(start.length) : text)),
  trimsuffix: ofKnown((text, end) => (end && text.endsWith(end) ? text.slice(0, -end.length) : text)),
  replace: ofKnown((text, old, now) =>
    /^\/.+\/$/.test(old) || text.length * now.length > MAX_LENGTH ? UNKNOWN : text.split(old).join(now),
  ),
  split: ofKnown((separator, text) => text.split(separator)),
  join: (separator, list) => (Array.isArray(list) ? joined(list.map(textOf), textOf(separator)) : UNKNOWN),
  format: (pattern, ...values) =>
    joined(
      textOf(pattern)
        .split(/(%[^a-z%]*[a-z])/)
        .map((piece, index) => (index % 2 ? (/^%[sdv]$/.test(piece) ? textOf(values[index >> 1]) : UNKNOWN) : piece)),
    ),
  concat: (...lists) => lists.flat(),
  element: (list, index) => memberOf(list, textOf(index)),
  merge: (...objects) => new Map(objects.flatMap((object) => [...membersOf(object)])),
  lookup: (object, key, fallback = UNKNOWN) =>
    object instanceof Map && isKnown(key) ? (object.get(key)?.() ?? fallback) : UNKNOWN,
  try: firstKnown,
  coalesce: firstKnown,
  tostring: same,
  tolist: same,
  toset: same,
  tomap: same,
};

const joined = (pieces: string[], separator = ''): string =>
  pieces.reduce((sum, piece) => sum + piece.length + separator.length, 0) > MAX_LENGTH
    ? UNKNOWN
    : pieces.join(separator);

/** As much of the value as the text alone tells. It runs nothing and never fails. */
export function evaluate(expression: Expression | undefined, scope: Scope): Value {
  if (!expression) return UNKNOWN;
  switch (expression.kind) {
    case 'text':
      return expression.text;
    case 'name':
      return memberOf(scope.names, expression.name);
    case 'member':
      return memberOf(evaluate(expression.of, scope), textOf(evaluate(expression.key, scope)));
    case 'object':
      return lazily(
        expression.entries.map(([key, value]) => [textOf(evaluate(key, scope)), value]),
        scope,
      );
    default:
  }
  const values = expression.parts.map((part) => evaluate(part, scope));
  if (expression.kind === 'list') return values;
  if (expression.kind === 'template') return values.length === 1 && values[0] ? values[0] : joined(values.map(textOf));
  const name = expression.kind === 'call' ? expression.name : '';
  const run = [scope.functions, FUNCTIONS].find((each) => each && Object.hasOwn(each, name))?.[name];
  const result = run ? run(...values) : UNKNOWN;
  if (result === UNKNOWN) scope.escapes?.(values);
  return typeof result === 'string' || !Array.isArray(result) || result.length <= MAX_LENGTH ? result : UNKNOWN;
}

/** Every string in a value. */
export function* stringsIn(value: Value, seen = new Set<Value>()): Generator<string> {
  if (typeof value === 'string') yield value;
  else if (!seen.has(value)) {
    seen.add(value);
    for (const each of value.values()) yield* stringsIn(typeof each === 'function' ? each() : each, seen);
  }
}

/** The members that are strings, however much of them is known. */
export const settingsIn = (value: Value): Record<string, string> =>
  Object.fromEntries([...membersOf(value)].map(([key, each]) => [key, textOf(each())]));
