import { parse as parseJson } from 'jsonc-parser';
import { isMapping } from '../../domain/contract/values.js';
import type { Block, Body, ParseBody } from './expressions.js';

const LABELS: Record<string, number> = { locals: 0, variable: 1, module: 1, data: 2 };

/** The body of a configuration or variables file, in either syntax. JSON gives only the blocks that hold values. */
export function bodyOf(name: string, text: string, parse: ParseBody): Body {
  if (!name.endsWith('.json')) return parse(text);
  // A JSON value is also an expression of the native syntax.
  const attributesOf = (object: object): Body['attributes'] =>
    new Map(
      Object.entries(object).flatMap(([key, value]) => {
        const expression = parse(`value = ${JSON.stringify(value)}\n`).attributes.get('value');
        return expression ? [[key, expression] as const] : [];
      }),
    );
  const blocksIn = (type: string, labels: string[], value: unknown): Block[] =>
    [value]
      .flat()
      .filter(isMapping)
      .flatMap((object) =>
        labels.length === LABELS[type]
          ? [{ type, labels, line: 1, attributes: attributesOf(object), blocks: [] }]
          : Object.entries(object).flatMap(([label, inner]) => blocksIn(type, [...labels, label], inner)),
      );
  const data: unknown = parseJson(text.replace(/^\uFEFF/, ''));
  const top = isMapping(data) ? data : {};
  return /\.(tf|tofu)\.json$/.test(name)
    ? { attributes: new Map(), blocks: Object.keys(LABELS).flatMap((type) => blocksIn(type, [], top[type])) }
    : { attributes: attributesOf(top), blocks: [] };
}
