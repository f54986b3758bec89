import type { JournalEntry } from '../campaign/journal.js';
import type { Cause } from '../causes/cause.js';
import type { ReturnPath } from '../return-path.js';
import { counted, listed, shortened } from '../wording.js';
import { markdownCode, markdownText, renderCausesMarkdown } from './markdown.js';

export interface LandedStack {
  name: string;
  /** The version that the request moves it from and to. */
  versions: [string | undefined, string | undefined];
  /** Absent when the plan was empty and nothing was applied. */
  apply: string | undefined;
  secondPlan: string | undefined;
  checks: { name: string; outcome: string }[];
  returnPath: ReturnPath | null;
}

/** All of it is redacted already. */
export interface LandingAccount {
  id: string;
  isRevert: boolean;
  /** The gates that the stacks passed. */
  gates: string[];
  stacks: LandedStack[];
  causes: Cause[];
  journal: JournalEntry[];
  warnings: string[];
}

/** GitHub takes 65,536 characters. The causes keep to 55,000, and the rest to what is left. */
const LONGEST_BODY = 65_000;
const LONGEST_TABLE = 4500;
const LONGEST_APPROVALS = 2500;
const LONGEST_CELL = 150;
const LONGEST_REASON = 1000;

const brief = (text: string) => markdownText(shortened(text, LONGEST_CELL));

function within(budget: number, lines: string[], noun: string): string {
  let length = 0;
  const shown = lines.filter((line) => (length += line.length + 1) <= budget);
  const rest = lines.length - shown.length;
  return shown.join('\n') + (rest > 0 ? `\n\n${counted(rest, `more ${noun}`)} not shown.` : '');
}

function stackTable(stacks: LandedStack[]): string {
  const rows = stacks.map(({ name, versions, apply, secondPlan, checks, returnPath }) => {
    const outcomes = listed(checks.map((check) => `${check.name} ${check.outcome}`));
    const cells = [
      name,
      versions.map((each) => each ?? '?').join(' → '),
      apply ?? 'nothing to apply',
      secondPlan,
      outcomes,
      returnPath,
    ];
    return `| ${cells.map((cell) => brief(cell || 'n/a')).join(' | ')} |`;
  });
  const head = '| Stack | Version | Apply | Second plan | Checks | Return path |\n|---|---|---|---|---|---|';
  return `${head}\n${within(LONGEST_TABLE, rows, 'stack')}`;
}

/** Every approval and rejection at the stacks' gates, the latest first. A gate opens again when its digest changes. */
function approvalLines({ journal, gates }: LandingAccount): string[] {
  const lines: string[] = [];
  let wave: string | undefined;
  for (const entry of journal) {
    if (entry.type === 'gate-opened') wave = entry.wave;
    if (entry.type !== 'decision' || !entry.accepted || wave === undefined || !gates.includes(wave)) continue;
    const { kind, by, key, at, digest = '' } = entry;
    if (kind !== 'approve' && kind !== 'reject') continue;
    const proof = key ? `signed with ${markdownCode(key)}` : 'unsigned';
    const verb = kind === 'approve' ? 'approved' : 'rejected';
    lines.push(`- ${brief(by)} ${verb} ${brief(wave)} at ${at}, digest ${markdownCode(digest)}, ${proof}`);
  }
  return lines.toReversed();
}

function explanationsIn(journal: JournalEntry[]): Map<string, string> {
  const explanations = new Map<string, string>();
  for (const entry of journal) {
    const decision = entry.type === 'decision' && entry.accepted ? entry.decision : undefined;
    if (entry.type !== 'decision' || (decision?.kind !== 'explain' && decision?.kind !== 'withdraw')) continue;
    for (const id of decision.causes.map((each) => each.toLowerCase())) {
      if (decision.kind === 'withdraw') explanations.delete(id);
      else explanations.set(id, `${shortened(decision.reason, LONGEST_REASON)} (${entry.by})`);
    }
  }
  return explanations;
}

/** GitLab looks for quick actions and for "closes #1" in the raw text, so a code block is no shelter from them. */
const disarmed = (body: string) => body.replace(/^\//gm, ' /').replace(/(?<!&)#(?=\d)|issues\/(?=\d)/g, '$&\u200b');

export function describeLanding(account: LandingAccount): string {
  const { id, isRevert, stacks, causes, journal, warnings } = account;
  const explanations = explanationsIn(journal);
  const state = isRevert
    ? `has rolled back and verified ${counted(stacks.length, 'stack')}. Until this is merged, a run from the base branch upgrades again`
    : `has approved and verified ${counted(stacks.length, 'stack')}. Until this is merged, a run from the base branch uses the old version on upgraded state`;
  const body = [
    `The tfwave campaign ${markdownCode(id)} ${state}. Merge, squash or rebase it: the campaign then goes on by itself.`,
    ...warnings.map((warning) => `> **Warning:** ${markdownText(shortened(warning, 500))}`),
    '## Stacks',
    stackTable(stacks),
    '## Approvals',
    within(LONGEST_APPROVALS, approvalLines(account), 'approval') || 'No gate opened, as there was no plan to apply.',
    '## Evidence',
    `${markdownCode(`tfwave show ${id} STACK`)} prints a stack's changes, and ${markdownCode(`tfwave evidence ${id}`)} exports the plans, logs and decisions.`,
    '## Causes',
    causes.length === 0
      ? 'The plans showed no difference.'
      : renderCausesMarkdown(causes, { explanation: (cause) => explanations.get(cause.id), next: () => undefined }),
  ];
  return shortened(disarmed(body.join('\n\n')), LONGEST_BODY);
}
