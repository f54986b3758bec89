import { TfwaveError } from '../errors.js';
import { EXACT_NUMBER, type Value } from './value.js';

export const MAX_JSON_BYTES = 500 * 1024 * 1024;
export const MAX_JSON_DEPTH = 200;

const [QUOTE, BACKSLASH, MINUS, ZERO, NINE, OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = Array.from(
  '"\\-09[]{}',
  (character) => character.charCodeAt(0),
) as [number, number, number, number, number, number, number, number, number];
const NUMBER = /-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
/** A double holds any decimal of this many digits. */
const SAFE_DIGITS = 15;
/** No number this short overflows a double, even with an exponent. */
const ALWAYS_EXACT = 4;

export type Parsed = { value: Value } | { fault: 'truncated' | 'too-deep' | 'several-documents' | 'invalid' };

function endOfString(text: string, start: number): number {
  let end = text.indexOf('"', start + 1);
  while (end !== -1) {
    let backslashes = 0;
    while (text.charCodeAt(end - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) break;
    end = text.indexOf('"', end + 1);
  }
  return end;
}

function isRounded(digits: string): boolean {
  return digits.length > SAFE_DIGITS ? String(Number(digits)) !== digits : !Number.isFinite(Number(digits));
}

/** Where the object that opens at `start` closes, or -1. */
export function endOfObject(text: string, start: number): number {
  for (let i = start, depth = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code === QUOTE) i = endOfString(text, i);
    else if (code === OPEN_MAP) depth++;
    else if (code === CLOSE_MAP && --depth === 0) return i;
    if (i === -1) break;
  }
  return -1;
}

/** Asked at each object or list, whose name starts at `name`. It may have other JSON read in place of it. */
export type Shortcut = (depth: number, name: number, start: number) => { end: number; json: string } | undefined;

/** JSON.parse, after one pass that bounds the nesting and keeps the digits of numbers that it would round. */
export function parseJson(text: string, shortcut?: Shortcut): Parsed {
  const pieces: string[] = [];
  let copied = 0;
  let depth = 0;
  let documents = 0;
  let name = 0;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code === QUOTE) {
      name = i;
      i = endOfString(text, i);
      if (i === -1) return { fault: 'truncated' };
    } else if (code === OPEN_MAP || code === OPEN_LIST) {
      if (depth === 0 && ++documents > 1) return { fault: 'several-documents' };
      const taken = shortcut?.(depth, name, i);
      if (taken) {
        pieces.push(text.slice(copied, i), taken.json);
        i = taken.end;
        copied = i + 1;
      } else if (++depth > MAX_JSON_DEPTH) return { fault: 'too-deep' };
    } else if (code === CLOSE_MAP || code === CLOSE_LIST) {
      depth--;
    } else if (code === MINUS || (code >= ZERO && code <= NINE)) {
      NUMBER.lastIndex = i;
      if (!NUMBER.test(text)) continue;
      const end = NUMBER.lastIndex;
      if (end - i > ALWAYS_EXACT && isRounded(text.slice(i, end))) {
        pieces.push(text.slice(copied, i), JSON.stringify(EXACT_NUMBER + text.slice(i, end)));
        copied = end;
      }
      i = end - 1;
    }
  }
  if (depth > 0) return { fault: 'truncated' };
  try {
    return { value: JSON.parse(copied === 0 ? text : [...pieces, text.slice(copied)].join('')) as Value };
  } catch {
    // The parser's own message quotes the text, which may be a secret.
    return { fault: 'invalid' };
  }
}

/** The object or list that a string holds as JSON, if it does. */
export function documentIn(value: Value): Value {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return undefined;
  const parsed = parseJson(value);
  return 'value' in parsed ? parsed.value : undefined;
}

export function refuseOversized(size: number, label: string): void {
  if (size <= MAX_JSON_BYTES) return;
  throw new TfwaveError(
    'plan-too-large',
    `${label} is over the limit of ${MAX_JSON_BYTES / 1024 / 1024} MB.`,
    'Check that it is plan JSON. If it is, split the stack.',
  );
}
