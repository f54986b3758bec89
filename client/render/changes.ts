import type { AttributeChange, Comparison, Reading, ResourceChange } from '../../domain/attribution/comparison.js';
import { ACTION_WORDS, KIND_WORDS } from '../../domain/causes/observe-changes.js';
import { type Action, objectKey } from '../../domain/plan/plan.js';
import { detailLine, transition } from '../../domain/report/outline.js';
import { type Colours, colours, oneLine } from './terminal.js';

const SIGNS: Record<Action, string> = {
  create: '+',
  update: '~',
  replace: '-/+',
  delete: '-',
  forget: '.',
  move: '>',
  import: '<',
};

function attributeLines(attribute: AttributeChange, c: Colours): string[] {
  const { path, origin, kind, forcesReplacement, baselineAfter, causedBy, details = [] } = attribute;
  const notes = [
    origin === 'both' ? 'upgrade and drift' : origin,
    origin !== 'drift' && KIND_WORDS[kind],
    forcesReplacement && 'forces replacement',
    causedBy && `follows from ${causedBy}`,
  ].filter(Boolean);
  const values = details.length > 0 ? '' : ` ${transition(attribute)}`;
  return [
    `    ${oneLine(`${path}:${values}`)}  ${c.dim(oneLine(`# ${notes.join(', ')}`))}`,
    ...details.map((detail) => `      ${oneLine(detailLine(detail))}`),
    ...(baselineAfter ? [`      ${c.dim(oneLine(`the old provider would set ${baselineAfter}`))}`] : []),
  ];
}

function changeLines(change: ResourceChange, c: Colours): string[] {
  const { action, origin, previousAddress } = change;
  const tint = action === 'replace' || action === 'delete' ? c.red : c.yellow;
  const notes = [ACTION_WORDS[action], origin === 'both' ? 'upgrade and drift' : origin];
  if (previousAddress) notes.push(`moved from ${previousAddress}`);
  const address = oneLine(objectKey(change.address, change.deposed));
  return [
    `  ${tint(SIGNS[action])} ${c.bold(address)}  ${c.dim(oneLine(notes.join(', ')))}`,
    ...change.attributes.flatMap((attribute) => attributeLines(attribute, c)),
  ];
}

const readingLines = ({ address, values }: Reading): string[] => [
  `  ${oneLine(address)}`,
  ...values.map((value) => `    ${oneLine(`${value.path}: ${transition(value)}`)}`),
];

/** One stack's comparison, object by object. `limit` bounds each section. */
export function renderChanges(comparison: Comparison, options: { colour?: boolean; limit?: number } = {}): string {
  const { limit = 200 } = options;
  const c = colours(options.colour);
  const section = <T>(title: string, items: T[], lines: (item: T) => string[]) => {
    const more = items.length > limit ? [c.dim(`  and ${items.length - limit} more`)] : [];
    return items.length === 0 ? [] : [[c.bold(title), ...items.slice(0, limit).flatMap(lines), ...more].join('\n')];
  };
  const planned = (change: ResourceChange) => changeLines(change, c);
  const line = (...parts: (string | undefined)[]) => [`  ${oneLine(parts.filter(Boolean).join(': '))}`];
  const weight = ({ action, origin }: ResourceChange) =>
    (action === 'replace' || action === 'delete' ? 2 : 0) + (origin === 'drift' ? 0 : 1);
  const { changes, outputs, vanished, lockOuts, concerns, rewritten, dataSources, newWarnings } = comparison;
  return [
    ...(changes.length + outputs.length === 0 ? ['The new provider plans no changes.'] : []),
    ...section('Concerns', concerns, ({ address, summary, values }) =>
      line(address, summary, values && transition(values)),
    ),
    ...section(
      'Changes',
      changes.toSorted((a, b) => weight(b) - weight(a)),
      planned,
    ),
    ...section('Outputs', outputs, planned),
    ...section('Planned by the old provider only', vanished, planned),
    ...section('State upgrades', lockOuts, ({ address, detail }) => line(address, detail)),
    ...section('Stored values that the new provider reads differently', rewritten, readingLines),
    ...section('Data sources that read differently', dataSources, readingLines),
    ...section('New warnings', newWarnings, ({ address, summary, detail }) => line(address, summary, detail)),
  ].join('\n\n');
}
