import { endOfObject, type Shortcut } from './parse-json.js';
import { child, type Value } from './value.js';

/** Read in place of a repeat, followed by the index of the entry of resource_changes that holds the original. */
const REPEAT = '\u0000=';

/** How deep a section lies, an entry of resource_changes, the state's root module, and an entry's values. */
const [SECTION, ENTRY, ROOT_MODULE, VALUES] = [1, 2, 3, 4];
const ADDRESS = /\{\s*"address":\s*"([^"\\]*(?:\\.[^"\\]*)*)"/y;

/** An entry of resource_changes, with the text of its `before` and `before_sensitive`. */
interface Original {
  index: number;
  values?: string;
  marks?: string;
}

/** A plan prints most objects four times, and parsing is most of the cost of a comparison. One copy is enough. */
export function skipRepeats(text: string): Shortcut {
  // planned_values adds only the schema versions of objects that do not exist yet.
  const creates = /"create"[\s,\]]/.test(text);
  const originals = new Map<string, Original>();
  let original: Original | undefined;

  const is = (quoted: string, name: number) => text.startsWith(quoted, name);
  const addressAt = (start: number) => {
    ADDRESS.lastIndex = start;
    return ADDRESS.exec(text)?.[1] ?? '';
  };
  const repeat = (known: string | undefined, start: number) =>
    known && text.slice(start, start + known.length) === known
      ? { end: start + known.length - 1, json: `"\\u0000=${original?.index}"` }
      : undefined;

  let entries = 0;
  let [lastName, lastStart] = [0, 0];
  const inChanges: Shortcut = (depth, name, start) => {
    if (depth === ENTRY) originals.set(addressAt(start), (original = { index: entries++ }));
    if (depth > VALUES || !original) return undefined;
    const [previousName, previous] = [lastName, lastStart];
    [lastName, lastStart] = [name, depth === VALUES && text[start] === '{' ? start : 0];
    if (depth < VALUES || previous === 0) return undefined;
    const previousText = () => text.slice(previous, text.lastIndexOf('}', name) + 1);
    if (is('"after"', name) && is('"before"', previousName)) return repeat((original.values = previousText()), start);
    if (!is('"after_sensitive"', name) || !is('"before_sensitive"', previousName)) return undefined;
    return repeat((original.marks = previousText()), start);
  };

  let inRootModule = false;
  /** The depth of the list of resources that is open. Names inside it are users' own, and open no other. */
  let list = Infinity;
  const inState: Shortcut = (depth, name, start) => {
    if (depth <= ROOT_MODULE) inRootModule = depth === ROOT_MODULE && is('"root_module"', name);
    if (depth <= list) list = inRootModule && text[start] === '[' && is('"resources"', name) ? depth : Infinity;
    else if (depth === list + 1) original = originals.get(addressAt(start));
    else if (depth === list + 2 && is('"values"', name)) return repeat(original?.values, start);
    else if (depth === list + 2 && is('"sensitive_values"', name)) return repeat(original?.marks, start);
    return undefined;
  };

  let inSection: Shortcut | undefined;
  return (depth, name, start) => {
    if (depth !== SECTION) return inSection?.(depth, name, start);
    inSection = is('"resource_changes"', name) ? inChanges : is('"prior_state"', name) ? inState : undefined;
    const end = !creates && is('"planned_values"', name) ? endOfObject(text, start) : -1;
    return end === -1 ? undefined : { end, json: '{}' };
  };
}

/** A value as the plan has it: where a repeat was skipped, the very object that it repeats. */
export const restored = (value: Value, member: 'before' | 'before_sensitive', entries: Value[]): Value =>
  typeof value === 'string' && value.startsWith(REPEAT)
    ? child(child(entries[Number(value.slice(REPEAT.length))], 'change'), member)
    : value;
