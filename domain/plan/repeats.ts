import { endOfObject, type Shortcut } from './parse-json.js';

/** Read in place of an `after` whose text is that of its `before`. */
export const AS_BEFORE = '\u0000=';

/** How deep a section lies, and how deep `resource_changes[].change.before`. */
const [SECTION, VALUES] = [1, 4];

/** A plan prints most objects four times, and parsing is most of the cost of a comparison. Two copies are enough. */
export function skipRepeats(text: string): Shortcut {
  // planned_values adds only the schema versions of objects that do not exist yet.
  const creates = /"create"[\s,\]]/.test(text);
  const asBefore = JSON.stringify(AS_BEFORE);
  let inChanges = false;
  let before = -1;
  return (depth, name, start) => {
    if (depth === SECTION) {
      inChanges = text.startsWith('"resource_changes"', name);
      const end = !creates && text.startsWith('"planned_values"', name) ? endOfObject(text, start) : -1;
      return end === -1 ? undefined : { end, json: '{}' };
    }
    if (!inChanges || depth > VALUES) return undefined;
    const previous = before;
    before = depth === VALUES && text[start] === '{' && text.startsWith('"before"', name) ? start : -1;
    if (depth < VALUES || previous === -1 || !text.startsWith('"after"', name)) return undefined;
    const values = text.slice(previous, text.lastIndexOf('}', name) + 1);
    const end = start + values.length - 1;
    return text.slice(start, end + 1) === values ? { end, json: asBefore } : undefined;
  };
}
