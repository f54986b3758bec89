import { z } from 'zod';
import { contractSchema } from './schema.js';

type Schema = z.core.JSONSchema.JSONSchema;

const schemaOf = (value: unknown): Schema | undefined =>
  typeof value === 'object' && value !== null && !Array.isArray(value) ? { ...value } : undefined;

function forEditors(key: string, value: unknown): unknown {
  // Editors do not compile patterns as Unicode.
  if (key === 'pattern' && String(value).includes('\\P{')) return undefined;
  const { oneOrList, type: _, items, ...rest } = schemaOf(value) ?? {};
  return oneOrList ? { ...rest, anyOf: [items, { type: 'array', items }] } : value;
}

/** The JSON Schema for editors. It describes the plain spelling; the reader also takes other letter case. */
export const contractJsonSchema = (): Schema => ({
  title: 'tfwave campaign contract',
  ...schemaOf(
    JSON.parse(JSON.stringify(z.toJSONSchema(contractSchema, { io: 'input', target: 'draft-7' })), forEditors),
  ),
});

const isList = (schema: Schema) => schema.type === 'array' || schema.anyOf?.at(-1)?.type === 'array';
const elementOf = (schema: Schema): Schema =>
  isList(schema) ? (schemaOf(schema.items) ?? schema.anyOf?.[0] ?? schema) : schema;

function mappingOf(schema: Schema): Schema | undefined {
  const element = elementOf(schema);
  return [element, ...(element.anyOf ?? [])].find(({ properties }) => properties);
}

function kindOf(schema: Schema): string {
  if (isList(schema)) return mappingOf(schema) ? 'list' : `list of ${kindOf(elementOf(schema))}`;
  if (schema.enum) return schema.enum.map((value) => `\`${value}\``).join(', ');
  return schema.type === 'integer' ? 'number' : schema.type === 'object' ? 'mapping' : 'text';
}

function sections(title: string, schema: Schema): string[] {
  const keys = Object.entries(schema.properties ?? {}).map(([key, value]) => [key, schemaOf(value) ?? {}] as const);
  const rows = keys.map(([key, each]) => {
    const plain = typeof each.default === 'string' || typeof each.default === 'number' ? `\`${each.default}\`` : '';
    return `| \`${key}\` | ${kindOf(each)} | ${schema.required?.includes(key) ? 'required' : plain} | ${each.description ?? ''} |`;
  });
  const nested = keys.flatMap(([key, each]) => {
    const mapping = mappingOf(each);
    return mapping ? sections(`\`${key}\``, mapping) : [];
  });
  return [
    [`### ${title}`, '', '| Key | Value | Default | Meaning |', '|---|---|---|---|', ...rows].join('\n'),
    ...nested,
  ];
}

const MARKER = '<!-- The rest is written by scripts/write-contract-docs.js. -->';

/** The reference page, with the tables after its marker made anew. */
export const withKeyTables = (page: string): string =>
  `${page.split(MARKER)[0]}${[MARKER, ...sections('Top level', contractJsonSchema())].join('\n\n')}\n`;
