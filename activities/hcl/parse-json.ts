import { type Node, type ParseError, parseTree } from 'jsonc-parser';
import { type Item, interpolation, type Syntax } from './syntax.js';

/** Reads Terraform's JSON syntax. */
export function parseJson(text: string): Syntax {
  const errors: ParseError[] = [];
  const root = parseTree(text.replace(/^\uFEFF/, ' '), errors);
  const climbing: string[] = [];

  // Nodes are visited in order, so lines are counted once.
  let line = 1;
  let counted = 0;
  function lineAt(offset: number): number {
    for (; counted < offset; counted++) if (text[counted] === '\n') line++;
    return line;
  }

  function values(path: string[], node: Node): Item[] {
    if (node.type === 'array') return (node.children ?? []).flatMap((element) => values(path, element));
    const place = {
      key: path.at(-1) ?? '',
      line: lineAt(node.offset),
      start: node.offset,
      end: node.offset + node.length,
    };
    if (node.type === 'null') return [];
    if (node.type === 'object') return [{ ...place, children: members(path, node) }];
    const literal = String(node.value);
    const isModuleSource = path.length === 3 && path[0] === 'module' && path[2] === 'source';
    if (literal.includes('..') && !isModuleSource) climbing.push(literal.replace(/\$\{[^{}"]*\}/g, interpolation));
    return [{ ...place, children: [], ...(!literal.includes('${') && { literal }) }];
  }

  const members = (path: string[], object: Node): Item[] =>
    (object.children ?? []).flatMap(({ children: [key, value] = [] }) =>
      key && value && key.value !== '//' ? values([...path, String(key.value)], value) : [],
    );

  const [error] = errors;
  if (error || !root) return { items: [], climbing, errorLine: lineAt(error?.offset ?? 0) };
  return { items: values([], root).flatMap((item) => item.children), climbing };
}
