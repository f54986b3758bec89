import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import { messageOf } from '../errors.js';
import { type KeyPath, quoted } from './problems.js';

type Fail = (line: number, message: string, next: string) => never;

const QUOTE_IT = 'Indent with spaces, and put quotes around a value that starts with > ! * & @ [ { or holds ": ".';

function offsetOf(document: Document, path: KeyPath): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const key of path) {
    if (isAlias(node)) node = node.resolve(document);
    let place: unknown;
    if (isSeq(node) && typeof key === 'number') {
      node = place = node.items[key];
    } else if (isMap(node)) {
      const named = node.items.filter((each) => String(each.key).toLowerCase() === String(key).toLowerCase());
      const pair = named.at(-1);
      // Staying on the mapping serves one value given for a list, and the keys of an unindented "change".
      if (pair && !(key === 'change' && path.length > 1 && !isMap(pair.value))) node = pair.value;
      place = pair?.key;
    }
    if (isNode(place)) offset = place.range?.[0] ?? offset;
  }
  return offset;
}

/** YAML in which every scalar keeps its text, so that `5.10` is not 5.1. Messages never quote a value. */
export function readYaml(text: string, fail: Fail): { value: unknown; lineOf: (path: KeyPath) => number } {
  const lineCounter = new LineCounter();
  // The library's own check for duplicate keys is quadratic.
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false, uniqueKeys: false });
  const lineAt = (offset = 0) => Math.max(1, lineCounter.linePos(offset).line);
  const [fault] = [...document.errors, ...document.warnings];
  if (fault?.code === 'MULTIPLE_DOCS')
    fail(lineAt(fault.pos[0]), 'a second YAML document starts here', 'Keep one contract in a file.');
  if (fault) fail(lineAt(fault.pos[0]), `not valid YAML: ${fault.message.replace(/: .*/s, '')}`, QUOTE_IT);

  const anchors = new Set<string>();
  visit(document, (_, node) => {
    if (isAlias(node)) {
      if (!anchors.has(node.source))
        fail(lineAt(node.range?.[0]), 'a value that starts with * is read as an alias', QUOTE_IT);
    } else if (isNode(node) && node.anchor) anchors.add(node.anchor);
    if (isScalar(node) && ['number', 'boolean', 'object'].includes(typeof node.value) && node.value !== null)
      node.value = node.source;
    if (!isMap(node)) return;
    const seen = new Map<string, number>();
    for (const { key } of node.items) {
      const line = lineAt((isNode(key) ? key : node).range?.[0]);
      if (!isScalar(key)) fail(line, 'a key must be plain text', QUOTE_IT);
      const name = key.source ?? '';
      const first = seen.get(name);
      if (first) fail(line, `${quoted(name)} is given twice, first on line ${first}`, 'Keep one, or merge the two.');
      seen.set(name, line);
    }
  });
  try {
    return { value: document.toJS({ maxAliasCount: 20_000 }), lineOf: (path) => lineAt(offsetOf(document, path)) };
  } catch (error) {
    return fail(1, `not valid YAML: ${messageOf(error)}`, 'Write the values out, without nested aliases.');
  }
}
