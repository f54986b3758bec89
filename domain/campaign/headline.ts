import type { Verdict } from '../causes/cause.js';
import type { ReturnPath } from '../return-path.js';
import { rulesOfGate, unexplained, unsurveyed } from './gates.js';
import { canTurnBack, isAppliedUnmerged, isHeld } from './stacks.js';
import type { CampaignState, Outcome, Problem, Ref, StackProgress } from './state.js';
import { describeProblems, isUnderDeadline } from './waits.js';

// Memos store positions in these three lists, so they only ever grow at the end.
const STACK_STATES = [
  'pending',
  'surveyed',
  'survey-failed',
  'applying',
  'apply-failed',
  'outcome-unknown',
  'applied',
  'not-converged',
  'check-failed',
  'verified',
  'merged',
  'skipped',
  'not-needed',
  'rolling-back',
  'no-way-back',
  'rolled-back',
  'remains',
] as const;
const VERDICTS = [null, 'clean', 'review', 'block'] as const;
const RETURN_PATHS = [null, 'open', 'restore', 'none', 'unknown'] as const;

export type StackState = (typeof STACK_STATES)[number];

export interface StackRow {
  state: StackState;
  verdict: Verdict | null;
  returnPath: ReturnPath | null;
  /** The campaign may have written to its state. */
  touched: boolean;
  merged: boolean;
  appliedUnmerged: boolean;
  /** Ordinary CI must leave it alone. */
  held: boolean;
  /** A rollback would take it in. */
  canTurnBack: boolean;
  turnedBack: boolean;
}

const STATE_OF_PROBLEM: Record<Problem['kind'], StackState> = {
  configuration: 'survey-failed',
  survey: 'survey-failed',
  apply: 'apply-failed',
  'unknown-outcome': 'outcome-unknown',
  'second-plan': 'not-converged',
  check: 'check-failed',
  'no-way-back': 'no-way-back',
};

function stateOf({ problem, direction, step, touched, merged }: StackProgress): StackState {
  if (problem) return STATE_OF_PROBLEM[problem.kind];
  if (direction === 'forward') return step === 'landed' ? 'merged' : step === 'converged' ? 'applied' : step;
  if (step === 'skipped') return touched || merged ? 'remains' : 'skipped';
  return step === 'landed' ? 'rolled-back' : 'rolling-back';
}

const ROW_WIDTH = 5;
const RADIX = 36;

/** Five characters a stack, so that 5,000 stacks fit in a memo that can be read with no worker alive. */
export const encodeRows = (stacks: StackProgress[]): string =>
  stacks
    .map((stack) => {
      const flags = [stack.touched, stack.merged, isAppliedUnmerged(stack), isHeld(stack), canTurnBack(stack)];
      return [
        STACK_STATES.indexOf(stateOf(stack)),
        VERDICTS.indexOf(stack.verdict),
        RETURN_PATHS.indexOf(stack.returnPath),
        flags.reduce((bits, flag, position) => bits | (Number(flag) << position), 0),
        Number(stack.direction === 'back'),
      ]
        .map((digit) => digit.toString(RADIX))
        .join('');
    })
    .join('');

export const decodeRows = (rows: string): StackRow[] =>
  Array.from({ length: rows.length / ROW_WIDTH }, (_, row) => {
    const digit = (column: number) => Number.parseInt(rows.charAt(row * ROW_WIDTH + column), RADIX);
    const flag = (position: number) => Boolean(digit(3) & (1 << position));
    return {
      state: STACK_STATES[digit(0)] ?? 'pending',
      verdict: VERDICTS[digit(1)] ?? null,
      returnPath: RETURN_PATHS[digit(2)] ?? null,
      touched: flag(0),
      merged: flag(1),
      appliedUnmerged: flag(2),
      held: flag(3),
      canTurnBack: flag(4),
      turnedBack: digit(4) === 1,
    };
  });

export interface GateHeadline {
  wave: string;
  digest: string;
  unexplained: string[];
  required: number;
  /** Who may approve; anyone when empty. */
  approvers: string[];
  approvedBy: string[];
  review?: Ref | undefined;
  previous?: Ref | undefined;
  /** At the gate of an amendment: what it changes. */
  amendment?: string[] | undefined;
}

/** What a campaign publishes about itself. Times are ISO 8601. */
export interface Headline {
  id: string;
  nonce: string;
  provider: string;
  version: string;
  startedBy: string;
  startedAt: string;
  state: 'running' | 'waiting' | Outcome;
  /** Its workflow was terminated or cancelled through Temporal. */
  endedOutside?: boolean;
  rollingBack: boolean;
  waitingFor: 'approval' | 'merge' | 'operator' | null;
  reason: string | null;
  /** Also set while a pause waits for running applies, when `state` is still `running`. */
  wait: { id: string; since: string; dueAt: string; overdue: boolean; rollbackDeadline: boolean } | null;
  gate: GateHeadline | null;
  branch: string | null;
  pullRequest: string | null;
  delay: { until: string; reason: string } | null;
  rollbackOwner: string | null;
  /** The first stacks that are stopped, and why. */
  problems: (Problem & { stack: string })[];
  notices: string[];
  frozen: Ref;
  review: Ref | null;
}

const MOST_PROBLEMS = 20;
const iso = (ms: number) => new Date(ms).toISOString();

export function headlineOf(state: CampaignState, draining: boolean): Headline {
  const wait = draining ? undefined : state.wait;
  const gate = wait?.kind === 'approval' ? state.gate : undefined;
  // No approver can mend a held lock or expired credentials.
  const toMend = gate ? unsurveyed(state, gate.wave) : [];
  const pauseReason = state.wait?.kind === 'operator' ? state.wait.reason : null;
  return {
    id: state.id,
    nonce: state.nonce,
    provider: state.provider,
    version: state.version,
    startedBy: state.startedBy.name,
    startedAt: iso(state.startedAt),
    state: state.outcome ?? (wait ? 'waiting' : 'running'),
    rollingBack: !state.outcome && (state.turningBack.length > 0 || state.rollbackIsOpen),
    waitingFor: toMend.length > 0 ? 'operator' : (wait?.kind ?? null),
    reason: toMend.length > 0 ? describeProblems(toMend) : pauseReason,
    wait: state.wait
      ? {
          id: state.wait.id,
          since: iso(state.wait.since),
          dueAt: iso(state.wait.dueAt),
          overdue: state.wait.remindAt > state.wait.dueAt,
          rollbackDeadline: isUnderDeadline(state, state.wait),
        }
      : null,
    gate: gate
      ? {
          wave: gate.wave,
          digest: gate.digest,
          unexplained: unexplained(state, gate.wave),
          required: rulesOfGate(state, gate.wave).required,
          approvers: rulesOfGate(state, gate.wave).from,
          approvedBy: gate.approvals.map(({ name }) => name),
          review: gate.review,
          previous: gate.previous,
          amendment: state.amendment?.changes,
        }
      : null,
    branch: (wait && wait.kind !== 'approval' && wait.branch) || null,
    pullRequest: (wait && wait.kind !== 'approval' && wait.url) || null,
    delay: state.delay ? { until: iso(state.delay.until), reason: state.delay.reason } : null,
    rollbackOwner: state.rollback.owner ?? null,
    problems: state.stacks
      .flatMap(({ name, problem }) => (problem ? [{ stack: name, ...problem }] : []))
      .slice(0, MOST_PROBLEMS),
    notices: state.notices,
    frozen: state.frozen,
    review: state.review?.ref ?? null,
  };
}
