import type { Cause, Review, Severity } from '../../domain/causes/cause.js';
import type { Coverage } from '../../domain/coverage.js';
import {
  type CauseOptions,
  examplesOf,
  extentOf,
  nextStep,
  outline,
  type Section,
  titleOf,
} from '../../domain/report/outline.js';
import { counted, listed } from '../../domain/wording.js';
import { type Colours, colours, oneLine } from './terminal.js';

export type { CauseOptions } from '../../domain/report/outline.js';

export interface TerminalOptions extends CauseOptions {
  /** Default: on a terminal, unless NO_COLOR is set. */
  colour?: boolean;
}

export const paint = (severity: Severity | 'clean', text: string, c: Colours): string =>
  c.bold({ block: c.red, review: c.yellow, info: c.cyan, clean: c.green }[severity](text));

const indent = (lines: string[], by = '  ') => lines.map((line) => (line ? by + line : line));

function sectionLines(section: Section, options: CauseOptions, c: Colours): string[] {
  const { causes, knockOns } = section;
  const [{ severity }] = causes;
  const labelled = (label: string, texts: (string | undefined)[]) =>
    [...new Set(texts)].flatMap((text) => (text ? [`${c.dim(label)} ${oneLine(text)}`] : []));
  const { examples, more } = examplesOf(section, options);
  const heading = (cause: Cause) =>
    `${c.cyan(cause.id)}  ${c.dim(oneLine(`${causes.length > 1 ? `${cause.type}: ` : ''}${extentOf(cause)}`))}`;
  const why = [...new Set(causes.flatMap((cause) => cause.why))].join(' ');
  return [
    `${paint(severity, severity.toUpperCase(), c)} ${c.bold(oneLine(titleOf(section)))}`,
    ...indent([
      ...causes.map(heading),
      ...examples.flatMap(({ values, places }) => [
        ...places.map(oneLine),
        ...indent(values.map(oneLine), places.length > 0 ? '    ' : ''),
      ]),
      ...(more > 0 ? [c.dim(`and ${more} more`)] : []),
      ...labelled('Why:', [why]),
      ...labelled(
        'Explained:',
        causes.map((cause) => options.explanation?.(cause)),
      ),
      ...labelled(
        'Next:',
        causes.map((cause) => nextStep(cause, options)),
      ),
      ...knockOns.flatMap((knockOn) => ['', c.dim('which leads to'), ...sectionLines(knockOn, options, c)]),
    ]),
  ];
}

/** Causes for a terminal: what changes, where, why it matters and what to do. */
export function renderCauses(causes: Cause[], options: TerminalOptions = {}): string {
  if (causes.length === 0) return 'Nothing to decide.';
  const c = colours(options.colour);
  const sections = outline(causes);
  const shown = sections.slice(0, options.causes ?? 100);
  const rest = sections.length - shown.length;
  return [
    ...shown.map((section) => sectionLines(section, options, c).join('\n')),
    ...(rest > 0 ? [`${counted(rest, 'more cause')} not shown. --json lists them all.`] : []),
  ].join('\n\n');
}

export const unmatchedRuleLines = (rules: Review['unmatchedRules']): string[] =>
  rules.map(({ list, rule }) => oneLine(`This \`${list}\` rule matches nothing: ${JSON.stringify(rule)}`));

export function coverageLines({ uncovered, suggested }: Coverage): string[] {
  const gaps = [
    ['resource types', uncovered.types],
    ['modules', uncovered.modules],
    ['provider configurations', uncovered.providers],
  ] as const;
  return [
    ...gaps.flatMap(([sort, names]) => (names.length > 0 ? [`No canary has these ${sort}: ${listed(names)}`] : [])),
    ...(suggested.length > 0 ? [`As canaries, these stacks would cover them: ${listed(suggested)}`] : []),
  ].map(oneLine);
}
