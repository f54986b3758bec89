import { endOfObject, parseJson, type Shortcut } from './parse-json.js';
import { child, type Value } from './value.js';

// A plan prints most objects four times, and parsing is most of the cost of a comparison. One copy is enough.

/** Read in place of a repeat, followed by the index of the entry of resource_changes that holds the original. */
const REPEAT = '\u0000=';

/** How deep a section lies, an entry of resource_changes, the state's root module, and an entry's values. */
const [SECTION, ENTRY, ROOT_MODULE, VALUES] = [1, 2, 3, 4];
const ADDRESS = /\{\s*"address":\s*"([^"\\]*(?:\\.[^"\\]*)*)"/y;

/** An entry of resource_changes, with the text of its `before` and `before_sensitive`. */
interface Original {
  json: string;
  values: string;
  marks: string;
}

/** The address that an object starts with, still escaped. */
function addressAt(text: string, start: number): string | undefined {
  ADDRESS.lastIndex = start;
  return ADDRESS.exec(text)?.[1];
}

/** Tells how far below a module's list of resources something lies. Names inside it are users' own, and open no other. */
function resourceLists(text: string, rootDepth: number) {
  let inRootModule = false;
  let list = 0;
  return (depth: number, name: number, start: number): number => {
    if (list > 0 && depth > list) return depth - list;
    if (depth <= rootDepth) inRootModule = depth === rootDepth && text.startsWith('"root_module"', name);
    list = inRootModule && text[start] === '[' && text.startsWith('"resources"', name) ? depth : 0;
    return 0;
  };
}

/** `putAside` is given the text of planned_values, which is read as empty. */
export function skipRepeats(text: string, putAside: (plannedValues: string) => void): Shortcut {
  const originals = new Map<string | undefined, Original>();
  let original: Original | undefined;

  const is = (quoted: string, name: number) => text.startsWith(quoted, name);
  const objectText = (start: number, nextName: number) => text.slice(start, text.lastIndexOf('}', nextName) + 1);
  const repeat = (known: string, start: number, { json }: Original) =>
    known && text.slice(start, start + known.length) === known ? { end: start + known.length - 1, json } : undefined;

  let [entries, lastName, lastStart] = [0, 0, 0];
  const inChanges: Shortcut = (depth, name, start) => {
    if (depth === ENTRY) {
      original = { json: `"\\u0000=${entries++}"`, values: '', marks: '' };
      originals.set(addressAt(text, start), original);
    }
    const previousName = lastName;
    const previous = lastStart;
    lastName = name;
    lastStart = depth === VALUES && text[start] === '{' ? start : 0;
    if (depth < VALUES || previous === 0 || !original) return undefined;
    if (is('"after"', name) && is('"before"', previousName)) {
      return repeat((original.values = objectText(previous, name)), start, original);
    }
    if (!is('"after_sensitive"', name) || !is('"before_sensitive"', previousName)) return undefined;
    return repeat((original.marks = objectText(previous, name)), start, original);
  };

  const belowList = resourceLists(text, ROOT_MODULE);
  const inState: Shortcut = (depth, name, start) => {
    const level = belowList(depth, name, start);
    if (level === 1) original = originals.get(addressAt(text, start));
    if (level !== 2 || !original) return undefined;
    if (is('"values"', name)) return repeat(original.values, start, original);
    return is('"sensitive_values"', name) ? repeat(original.marks, start, original) : undefined;
  };

  let section: 'changes' | 'state' | undefined;
  return (depth, name, start) => {
    if (depth > SECTION) {
      if (section === 'changes') return depth <= VALUES ? inChanges(depth, name, start) : undefined;
      return section && inState(depth, name, start);
    }
    section = is('"resource_changes"', name) ? 'changes' : is('"prior_state"', name) ? 'state' : undefined;
    const end =
      depth === SECTION && text[start] === '{' && is('"planned_values"', name) ? endOfObject(text, start) : -1;
    if (end === -1) return undefined;
    putAside(text.slice(start, end + 1));
    return { end, json: '{}' };
  };
}

/** A value as the plan has it: where a repeat was skipped, the very object that it repeats. */
export const restored = (value: Value, member: 'before' | 'before_sensitive', entries: Value[]): Value =>
  typeof value === 'string' && value.startsWith(REPEAT)
    ? child(child(entries[Number(value.slice(REPEAT.length))], 'change'), member)
    : value;

/** Parses planned_values, with null for the objects that are not wanted. */
export function parsePlannedValues(text: string, wanted: Set<string>): ReturnType<typeof parseJson> {
  const belowList = resourceLists(text, SECTION);
  return parseJson(text, (depth, name, start) => {
    const address = belowList(depth, name, start) === 1 ? addressAt(text, start) : undefined;
    // Encoders differ in what they escape, so an address with any escape but a quote's is not looked up.
    if (address === undefined || /\\[^"]/.test(address) || wanted.has(address.replaceAll('\\"', '"'))) return undefined;
    return { end: endOfObject(text, start), json: 'null' };
  });
}
