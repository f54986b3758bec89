import { LRUCache } from 'lru-cache';
import type { Node } from 'web-tree-sitter';
import { decode, hclParser, partsOf } from './parse-hcl.js';

export type Expression =
  | { kind: 'text'; text: string }
  | { kind: 'name'; name: string }
  | { kind: 'member'; of: Expression; key: Expression }
  | { kind: 'call'; name: string; parts: Expression[] }
  | { kind: 'object'; entries: [Expression, Expression][] }
  /** `opaque` is anything that is not evaluated, such as a `for`; its parts may still read files. */
  | { kind: 'template' | 'list' | 'opaque'; parts: Expression[] };

export interface Body {
  attributes: Map<string, Expression>;
  blocks: Block[];
}

export interface Block extends Body {
  type: string;
  labels: string[];
  line: number;
}

const WRAPPERS = new Set(['literal_value', 'collection_value', 'template_expr', 'operation']);
const SUFFIXES = new Set(['get_attr', 'index', 'splat']);
/** Far beyond real code, and far below the depth that would overflow the stack. */
const MAX_DEPTH = 200;

function readBody(root: Node, text: string): Body {
  const source = (node: Node) => text.slice(node.startIndex, node.endIndex);
  const plain = (value: string): Expression => ({ kind: 'text', text: value });
  const opaque: Expression = { kind: 'opaque', parts: [] };
  let depth = 0;

  /** The grammar gives `a.b[c]` as three siblings. */
  function sequence(nodes: Node[]): Expression[] {
    const found: Expression[] = [];
    for (const node of nodes) {
      const of = SUFFIXES.has(node.type) ? found.pop() : undefined;
      found.push(of ? { kind: 'member', of, key: keyOf(node) } : expression(node));
    }
    return found;
  }

  function keyOf(suffix: Node): Expression {
    const [inner] = partsOf(suffix);
    if (!inner || suffix.type === 'splat') return opaque;
    return inner.type === 'new_index' ? (within(inner)[0] ?? opaque) : plain(source(inner).replace(/^\./, ''));
  }

  const within = (node: Node | undefined): Expression[] =>
    (node ? partsOf(node) : []).filter(({ type }) => type === 'expression').map(expression);

  // The grammar leaves white space out of a template's literal parts, so they are cut from the text.
  function template(node: Node): Expression {
    const isHeredoc = node.type === 'heredoc_template';
    const literal = (piece: string) => plain((isHeredoc ? piece : decode(piece)).replace(/([$%])\1\{/g, '$1{'));
    let at = isHeredoc ? text.indexOf('\n', node.startIndex) + 1 : node.startIndex + 1;
    const end = isHeredoc ? text.lastIndexOf('\n', node.endIndex - 1) + 1 : node.endIndex - 1;
    const parts: Expression[] = [];
    for (const part of partsOf(node)) {
      if (part.type !== 'template_interpolation' && part.type !== 'template_directive') continue;
      const start = part.startIndex + source(part).search(/\S/);
      if (start > at) parts.push(literal(text.slice(at, start)));
      parts.push(part.type === 'template_directive' ? expression(part) : (within(part)[0] ?? opaque));
      at = part.endIndex;
    }
    if (end > at) parts.push(literal(text.slice(at, end)));
    return { kind: 'template', parts };
  }

  function entry(node: Node): [Expression, Expression][] {
    const [key, value] = node.type === 'object_elem' ? within(node) : [];
    if (!key || !value) return [];
    return [[key.kind === 'name' && !source(node).startsWith('(') ? plain(key.name) : key, value]];
  }

  function convert(node: Node): Expression {
    const parts = partsOf(node);
    if (node.type === 'expression' || WRAPPERS.has(node.type)) return sequence(parts)[0] ?? opaque;
    switch (node.type) {
      case 'numeric_lit':
      case 'bool_lit':
        return plain(source(node));
      case 'string_lit':
      case 'quoted_template':
      case 'heredoc_template':
        return template(node);
      case 'variable_expr':
        return { kind: 'name', name: source(node) };
      case 'function_call':
        return { kind: 'call', name: parts[0] ? source(parts[0]) : '', parts: within(parts[1]) };
      case 'conditional':
        return { kind: 'call', name: '?', parts: within(node) };
      case 'binary_operation':
        return { kind: 'call', name: node.children.find((each) => !each.isNamed)?.type ?? '', parts: sequence(parts) };
      case 'tuple':
        return { kind: 'list', parts: within(node) };
      case 'object':
        return { kind: 'object', entries: parts.flatMap(entry) };
      default:
        return { kind: 'opaque', parts: sequence(parts) };
    }
  }

  function expression(node: Node): Expression {
    const result = ++depth > MAX_DEPTH ? opaque : convert(node);
    depth--;
    return result;
  }

  function body(parts: Node[], level: number): Body {
    const found: Body = { attributes: new Map(), blocks: [] };
    const inner = level < MAX_DEPTH ? parts.find(({ type }) => type === 'body') : undefined;
    for (const node of inner ? partsOf(inner) : []) {
      const own = partsOf(node);
      if (node.type === 'attribute' && own[0] && own[1]) found.attributes.set(source(own[0]), expression(own[1]));
      if (node.type !== 'block') continue;
      const [type = '', ...labels] = own
        .filter((part) => part.type === 'identifier' || part.type === 'string_lit')
        .map((part) => decode(source(part).replace(/^"|"$/g, '')));
      // Resources are most of any configuration, and no value is taken from one.
      if (type === 'resource') continue;
      found.blocks.push({ type, labels, line: node.startPosition.row + 1, ...body(own, level + 1) });
    }
    return found;
  }

  return body(partsOf(root), 0);
}

const cache = new LRUCache<string, Body>({ max: 5000, maxSize: 16 * 2 ** 20 });

export type ParseBody = (text: string) => Body;

/** Reads native HCL with its expressions, which `parseHcl` leaves out. */
export async function bodyParser(): Promise<ParseBody> {
  const withTree = await hclParser();
  return (text) => {
    const body = cache.get(text) ?? withTree(text, (root) => readBody(root, text));
    cache.set(text, body, { size: text.length + 1 });
    return body;
  };
}

export const blocksOf = ({ blocks }: Body, type: string): Block[] => blocks.filter((block) => block.type === type);
