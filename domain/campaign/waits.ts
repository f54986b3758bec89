import { listed } from '../wording.js';
import type { JournalEvent } from './journal.js';
import type { CampaignState, StackProgress, Wait, WaitSubject } from './state.js';

/** The rollback deadline runs while a campaign that has applied something is paused, or is being rolled back. */
export const isUnderDeadline = (state: CampaignState, { kind }: WaitSubject): boolean =>
  state.rollback.deadlineMs !== undefined &&
  (kind === 'operator' || state.rollbackIsOpen) &&
  state.stacks.some((stack) => stack.touched);

/** Asking again for what is already awaited keeps the wait, and so the decisions that name it. */
export function openWait(state: CampaignState, subject: WaitSubject, now: number): Wait {
  const { wait } = state;
  if (wait && JSON.stringify({ ...wait, ...subject }) === JSON.stringify(wait)) return wait;
  const patience = (isUnderDeadline(state, subject) && state.rollback.deadlineMs) || state.approvals.remindAfterMs;
  state.waitCount += 1;
  const id = `${subject.kind}-${state.waitCount}`;
  state.wait = { ...subject, id, since: now, dueAt: now + patience, remindAt: now + patience, announced: false };
  return state.wait;
}

export function announcement(wait: Wait): JournalEvent {
  if (wait.kind === 'operator') return { type: 'paused', message: wait.reason };
  if (wait.kind === 'merge') return { type: 'merge-due', message: `${wait.url ?? wait.branch} waits to be merged.` };
  return {
    type: 'gate-opened',
    message: `The gate of ${wait.wave} waits for approval.`,
    digest: wait.digest,
    wave: wait.wave,
  };
}

const DAY_MS = 86_400_000;

/** Each reminder comes twice as late as the last, and at least once a day. */
export function reminder(state: CampaignState, wait: Wait, now: number): JournalEvent {
  wait.remindAt = now + Math.min(now - wait.since, DAY_MS);
  const { owner } = state.rollback;
  const message = isUnderDeadline(state, wait)
    ? `The rollback deadline has passed. ${owner ?? 'The operator'} must resume or roll back.`
    : `Overdue: ${announcement(wait).message}`;
  return { type: 'overdue', message };
}

const MOST_EXPLAINED = 3;

export function describeProblems(stacks: StackProgress[]): string {
  const explained = stacks.slice(0, MOST_EXPLAINED).map(({ name, problem }) => `${name}: ${problem?.message}`);
  const others = stacks.slice(MOST_EXPLAINED).map(({ name }) => name);
  return [...explained, ...(others.length > 0 ? [`Also stopped: ${listed(others)}.`] : [])].join('\n');
}

const MOST_NOTICES = 20;

/** Status shows the latest few. */
export function addNotice(state: CampaignState, ...notices: string[]): void {
  state.notices = [...new Set([...state.notices, ...notices])].slice(-MOST_NOTICES);
}
