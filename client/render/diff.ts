import { markdownBlock, renderCausesMarkdown } from '../../domain/report/markdown.js';
import { counted } from '../../domain/wording.js';
import type { Diff } from '../diff.js';
import { paint, renderCauses, unmatchedRuleLines } from './causes.js';
import { colours } from './terminal.js';

function overview({ verdict, changes, causes }: Diff): string {
  const drift = causes.some(({ origin }) => origin === 'drift');
  if (verdict === 'clean') return `The upgrade changes nothing${drift ? ', but applying it also applies drift' : ''}.`;
  const open = causes.filter(({ needs }) => needs !== 'nothing').length;
  const upgraded = changes.filter(({ origin }) => origin !== 'drift').length;
  return `The upgrade changes ${counted(upgraded, 'resource')}; ${counted(open, 'cause')} to decide.`;
}

const UNPROVEN = 'Two plans cannot prove that the old provider reads the new state. A campaign rehearses that.';

export function renderDiff(diff: Diff, colour?: boolean): string {
  const c = colours(colour);
  return [
    `${paint(diff.verdict, `Verdict: ${diff.verdict}.`, c)} ${overview(diff)}`,
    diff.causes.length > 0 && renderCauses(diff.causes, { colour }),
    unmatchedRuleLines(diff.unmatchedRules).join('\n'),
    diff.returnPath === null && c.dim(UNPROVEN),
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function renderDiffMarkdown(diff: Diff): string {
  return [
    `## Provider upgrade: ${diff.verdict}`,
    overview(diff),
    diff.causes.length > 0 && renderCausesMarkdown(diff.causes),
    diff.unmatchedRules.length > 0 && markdownBlock(unmatchedRuleLines(diff.unmatchedRules)),
    diff.returnPath === null && UNPROVEN,
  ]
    .filter(Boolean)
    .join('\n\n');
}
