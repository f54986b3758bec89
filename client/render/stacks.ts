import type { StackState } from '../../domain/campaign/headline.js';
import { counted } from '../../domain/wording.js';
import type { CampaignSummary, StackStatus } from '../status.js';
import { ink, table } from './layout.js';
import { oneLine } from './terminal.js';

const TONES = {
  idle: { mark: '·', paint: ink.dim },
  ready: { mark: '○', paint: String },
  busy: { mark: '◐', paint: ink.cyan },
  done: { mark: '✓', paint: ink.green },
  stopped: { mark: '✗', paint: ink.red },
};

const TONE_OF: Record<StackState, keyof typeof TONES> = {
  pending: 'idle',
  surveyed: 'ready',
  'survey-failed': 'stopped',
  applying: 'busy',
  'apply-failed': 'stopped',
  'outcome-unknown': 'stopped',
  applied: 'busy',
  'not-converged': 'stopped',
  'check-failed': 'stopped',
  verified: 'done',
  merged: 'done',
  skipped: 'idle',
  'not-needed': 'idle',
  'rolling-back': 'busy',
  'no-way-back': 'stopped',
  'rolled-back': 'done',
  remains: 'stopped',
};

const PAINT_OF_JUDGEMENT = {
  clean: ink.green,
  open: ink.green,
  review: ink.yellow,
  restore: ink.yellow,
  block: ink.red,
  none: ink.red,
  unknown: ink.red,
};

export const judgement = (word: keyof typeof PAINT_OF_JUDGEMENT | null): string =>
  word ? PAINT_OF_JUDGEMENT[word](word) : '';

const toneOf = ({ state, step }: StackStatus) => (step ? 'busy' : TONE_OF[state]);

export const activityOf = ({ state, step, retrying }: StackStatus): string =>
  oneLine(retrying ? `retrying: ${retrying}` : (step ?? state));

/** What fits when not every stack does: trouble, then work in progress, then what needs review. */
function urgency(stack: StackStatus): number {
  const tone = toneOf(stack);
  const awaitsReview = tone === 'ready' && stack.verdict !== 'clean';
  const signs = [tone === 'stopped', tone === 'busy', awaitsReview && stack.verdict === 'block', awaitsReview, true];
  return signs.indexOf(true);
}

export const tally = (counts: CampaignSummary['counts']): string =>
  Object.entries(counts)
    .map(([state, count]) => `${count} ${state}`)
    .join(', ');

/** At most `mostLines` lines. `spinner` marks the stacks that a worker is busy with. */
export function stackTable(stacks: StackStatus[], mostLines: number, spinner = TONES.busy.mark): string[] {
  if (stacks.length === 0) return [];
  const room = stacks.length < mostLines ? stacks.length : Math.max(0, mostLines - 2);
  const chosen = new Set(stacks.toSorted((a, b) => urgency(a) - urgency(b)).slice(0, room));
  const rows = stacks
    .filter((stack) => chosen.has(stack))
    .map((stack) => {
      const { mark, paint } = TONES[toneOf(stack)];
      const name = `${paint(stack.step ? spinner : mark)} ${oneLine(stack.name)}`;
      return [
        name,
        oneLine(stack.wave),
        judgement(stack.verdict),
        judgement(stack.returnPath),
        paint(activityOf(stack)),
      ];
    });
  const lines = table(rows, ['  STACK', 'WAVE', 'VERDICT', 'RETURN PATH', 'STATE']);
  if (room === stacks.length) return lines;
  const counts: CampaignSummary['counts'] = {};
  for (const stack of stacks) if (!chosen.has(stack)) counts[stack.state] = (counts[stack.state] ?? 0) + 1;
  return [...lines, ink.dim(`  and ${counted(stacks.length - room, 'more stack')}: ${tally(counts)}`)];
}
