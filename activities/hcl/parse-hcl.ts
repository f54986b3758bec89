import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { Language, type Node, Parser } from 'web-tree-sitter';
import { type Item, interpolation, MODULE_DIRECTORY, type Syntax } from './syntax.js';

let loading: Promise<Parser> | undefined;

async function loadParser(): Promise<Parser> {
  await Parser.init();
  const grammar = createRequire(import.meta.url).resolve('@tree-sitter-grammars/tree-sitter-hcl/tree-sitter-hcl.wasm');
  return new Parser().setLanguage(await Language.load(await readFile(grammar)));
}

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t' };
export const decode = (text: string): string =>
  text.replace(/\\(?:u([0-9a-fA-F]{4})|(.))/g, (_, code: string | undefined, character: string) =>
    code === undefined ? (ESCAPES[character] ?? character) : String.fromCharCode(Number.parseInt(code, 16)),
  );

const WRAPPERS = new Set(['expression', 'literal_value', 'collection_value', 'template_expr']);
export const partsOf = (node: Node): Node[] => node.namedChildren.filter((child) => child.type !== 'comment');

function unwrap(node: Node): Node {
  const [only, ...more] = WRAPPERS.has(node.type) ? partsOf(node) : [];
  return only && more.length === 0 ? unwrap(only) : node;
}

// Only `provider` matters in these, and they are most of any configuration.
const SHALLOW = new Set(['resource', 'data', 'ephemeral', 'action', 'import']);
const SKIPPED = new Set(['variable', 'output', 'locals']);

function readTree(root: Node, text: string): Syntax {
  const source = (node: Node) => text.slice(node.startIndex, node.endIndex);
  const name = (node: Node) => decode(source(node).replace(/^"|"$/g, ''));
  const itemAt = (key: string, node: Node, children: Item[] = []): Item => ({
    key,
    line: node.startPosition.row + 1,
    start: node.startIndex,
    end: node.endIndex,
    children,
  });

  function values(key: string, expression: Node): Item[] {
    const node = unwrap(expression);
    switch (node.type) {
      case 'string_lit':
      case 'numeric_lit':
      case 'bool_lit':
        return [{ ...itemAt(key, node), literal: name(node) }];
      case 'tuple':
        return partsOf(node).flatMap((part) => (part.type === 'expression' ? values(key, part) : []));
      case 'object':
        return [itemAt(key, node, partsOf(node).flatMap(member))];
      default:
        return [itemAt(key, node)];
    }
  }

  function member(node: Node): Item[] {
    const [key, value] = partsOf(node);
    return key && value ? values(name(key), value) : [];
  }

  function body(node: Node | undefined, top: boolean): Item[] {
    return (node ? partsOf(node) : []).flatMap((child) => {
      if (child.type === 'block') return block(child, top);
      return child.type === 'attribute' ? member(child) : [];
    });
  }

  function block(node: Node, top: boolean): Item[] {
    const parts = partsOf(node);
    const keys = parts.filter((part) => part.type === 'identifier' || part.type === 'string_lit').map(name);
    const [type = ''] = keys;
    const inner = top && SKIPPED.has(type) ? undefined : parts.find((part) => part.type === 'body');
    const children =
      top && SHALLOW.has(type)
        ? (inner?.namedChildren ?? []).filter((child) => /^provider\s*=/.test(source(child))).flatMap(member)
        : body(inner, false);
    return keys.reduceRight((nested, key) => [itemAt(key, node, nested)], children);
  }

  function reduced(node: Node): string[] {
    let result = '';
    let at = node.startIndex;
    for (const part of node.descendantsOfType('template_interpolation')) {
      if (part.startIndex < at) continue;
      result += text.slice(at, part.startIndex) + interpolation(source(part));
      at = part.endIndex;
    }
    result += text.slice(at, node.endIndex);
    if (!result.includes('..')) return [];
    if (node.type === 'heredoc_template') return [result];
    const value = decode(result.slice(1, -1));
    let call = node.parent;
    while (call && call.type !== 'function_call' && call.type !== 'attribute') call = call.parent;
    if (call?.type === 'attribute' && /^source\s*=/.test(source(call))) {
      // A module's source is followed, not merely copied.
      if (call.parent?.parent?.firstChild?.text === 'module') return [];
    }
    // As in fileset(path.module, "../x/*") and format("%s/../x", path.module).
    const beside = call?.type === 'function_call' && source(call).includes('path.module');
    return beside && !value.includes(MODULE_DIRECTORY)
      ? [value, `${MODULE_DIRECTORY}/${value.replace(/^%s/, '')}`]
      : [value];
  }

  let broken = root.hasError ? root : undefined;
  while (broken && !broken.isError) {
    const deeper: Node | undefined = broken.children.find((child) => child.hasError || child.isMissing);
    if (!deeper) break;
    broken = deeper;
  }
  const strings = /\.\.|dirname/.test(text)
    ? root.descendantsOfType(['string_lit', 'quoted_template', 'heredoc_template'])
    : [];
  return {
    items: body(
      partsOf(root).find((part) => part.type === 'body'),
      true,
    ),
    climbing: strings.filter((node) => /\.\.|dirname/.test(source(node))).flatMap(reduced),
    ...(broken && { errorLine: broken.startPosition.row + 1 }),
  };
}

const mask = (character: string) => (match: string) => character.repeat(match.length);

export type WithTree = <T>(text: string, read: (root: Node) => T) => T;

/** Once the grammar is loaded, parsing is synchronous. A node is valid only inside `read`. */
export async function hclParser(): Promise<WithTree> {
  loading ??= loadParser();
  const parser = await loading;
  return (text, read) => {
    // The grammar rejects numbers such as 1e3. Masks keep every offset, and values are read from the real text.
    const tree = parser.parse(text.replace(/(?<![\w-])\d+[eE][+-]?\d+\b|(?<=-)\d+[eE][+-]?\d+\b/g, mask('0')));
    if (!tree) throw new Error('The HCL parser has no grammar.');
    try {
      return read(tree.rootNode);
    } finally {
      tree.delete();
    }
  };
}

/** `quotedNames` admits `"name" = value` in a block, which the older HCL of a CLI configuration allows. */
export async function parseHcl(text: string, { quotedNames = false } = {}): Promise<Syntax> {
  const masked = quotedNames ? text.replace(/"[\w./:-]+"(?=[ \t]*=)/g, mask('x')) : text;
  return (await hclParser())(masked, (root) => readTree(root, text));
}
