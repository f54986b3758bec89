import type { Cause } from '../causes/cause.js';
import { counted } from '../wording.js';
import { type CauseOptions, examplesOf, extentOf, nextStep, outline, type Section, titleOf } from './outline.js';
import { oneLine } from './printable.js';

/** GitHub refuses a comment of more than 65,536 characters. */
const MAX_LENGTH = 55_000;

const fenceFor = (text: string, least: number) =>
  '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

/** Users' text as inline code, where no markup, link or mention takes effect. */
export function markdownCode(text: string): string {
  const line = oneLine(text);
  const [fence, gap] = [fenceFor(line, 1), line.includes('`') ? ' ' : ''];
  return `${fence}${gap}${line}${gap}${fence}`;
}

/** Users' text as prose. A zero-width space keeps forges from making mentions, references and links of it. */
export const markdownText = (text: string): string =>
  oneLine(text)
    .replace(/[\\`*_[\]<>|~&!$#]|^[-+=]|(?<=^\d+)[.)]/g, '\\$&')
    .replace(/@|#|:(?=\/\/)|(?<=www)(?=\.)/gi, '$&&#8203;');

export function markdownBlock(lines: string[]): string {
  const text = lines.map(oneLine).join('\n');
  const fence = fenceFor(text, 3);
  return `${fence}text\n${text}\n${fence}`;
}

function sectionBlocks(section: Section, options: CauseOptions, depth: number): string[] {
  const { causes, knockOns } = section;
  const { examples, more } = examplesOf(section, options);
  const lines = examples.flatMap(({ values, places }) => [...places, ...values.map((value) => `    ${value}`)]);
  const labelled = (label: string, texts: (string | undefined)[]) =>
    [...new Set(texts)].flatMap((text) => (text ? [`**${label}:** ${markdownText(text)}`] : []));
  const heading = (cause: Cause) =>
    `- ${markdownCode(cause.id)} ${markdownText(`${causes.length > 1 ? `${cause.type}: ` : ''}${extentOf(cause)}`)}`;
  return [
    `${depth > 0 ? '#### Knock-on,' : '###'} ${causes[0].severity.toUpperCase()}: ${markdownText(titleOf(section))}`,
    causes.map(heading).join('\n'),
    ...(lines.length > 0 ? [markdownBlock(more > 0 ? [...lines, `and ${more} more`] : lines)] : []),
    ...labelled('Why', [[...new Set(causes.flatMap((cause) => cause.why))].join(' ')]),
    ...labelled(
      'Explained',
      causes.map((cause) => options.explanation?.(cause)),
    ),
    ...labelled(
      'Next',
      causes.map((cause) => nextStep(cause, options)),
    ),
    ...knockOns.flatMap((knockOn) => sectionBlocks(knockOn, options, depth + 1)),
  ];
}

/** Causes for a pull request. It fits in one comment: the least dangerous are left out first. */
export function renderCausesMarkdown(causes: Cause[], options: CauseOptions = {}): string {
  if (causes.length === 0) return 'Nothing to decide.';
  const sections = outline(causes);
  const blocks: string[] = [];
  let length = 0;
  for (const [index, section] of sections.entries()) {
    for (const block of sectionBlocks(section, options, 0)) {
      length += block.length + 2;
      if (length > MAX_LENGTH || index >= (options.causes ?? 100)) {
        const rest = counted(sections.length - index, 'cause');
        return [...blocks, `${rest} cut short or not shown. \`--json\` lists them all.`].join('\n\n');
      }
      blocks.push(block);
    }
  }
  return blocks.join('\n\n');
}
