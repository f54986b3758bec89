import { setTimeout as sleep } from 'node:timers/promises';
import { comparePlans, volatilePaths } from '../../domain/attribution/compare-plans.js';
import type { Comparison } from '../../domain/attribution/comparison.js';
import type { Direction } from '../../domain/campaign/state.js';
import type { Diagnostic } from '../../domain/diagnostic.js';
import type { Plan } from '../../domain/plan/read-plan.js';
import { secretsOfPlans } from '../../domain/redaction/index.js';
import type { Survey } from '../evidence/dossier.js';
import type { Session } from '../workspace/session.js';
import type { WorkingCopy } from '../workspace/working-copy.js';
import { type MadePlan, makePlan } from './make-plan.js';

export interface Reference {
  plan: Plan;
  warnings: Diagnostic[];
  /** It was planned on an earlier state. */
  stateMoved: boolean;
}

/** A clock that counts seconds must have ticked between two plans. */
const CLOCK_TICK_MS = 1050;

export const knownVolatile = ({ dossier }: Session): string[] =>
  dossier.surveys.findLast((survey): survey is Survey => !survey.failure)?.volatile ?? [];

export function compareWith(session: Session, baseline: Reference, made: MadePlan, volatile: string[]): Comparison {
  session.hide(secretsOfPlans([baseline.plan, made.plan]));
  return comparePlans({
    baseline: baseline.plan,
    candidate: made.plan,
    key: session.campaign.key,
    warnings: { baseline: session.redactAll(baseline.warnings), candidate: session.redactAll(made.warnings) },
    secrets: session.knownSecrets,
    volatile,
    stateMoved: baseline.stateMoved,
  });
}

/**
 * Plans, and compares with the baseline. If a value may be one that differs on every plan, plans once more to find
 * out: such a value counts by name only, or it would pass for an effect of the upgrade and reopen the gate forever.
 */
export async function planAndCompare(session: Session, copy: WorkingCopy, baseline: Reference, direction: Direction) {
  const step = direction === 'forward' ? 'candidate plan' : 'inverse plan';
  const known = knownVolatile(session);
  const first = await makePlan(session, copy, step);
  const comparison = compareWith(session, baseline, first, known);
  if (!comparison.unsettled && !(await differsFromLastSurvey(session, comparison, direction))) {
    return { made: first, comparison, volatile: known };
  }
  await sleep(Math.max(0, first.endedAt + CLOCK_TICK_MS - Date.now()), undefined, { signal: session.signal });
  const made = await makePlan(session, copy, step);
  const volatile = [...new Set([...known, ...volatilePaths(first.plan, made.plan)])];
  return { made, comparison: compareWith(session, baseline, made, volatile), volatile };
}

async function differsFromLastSurvey(
  { dossier, campaign }: Session,
  { digestLines }: Comparison,
  direction: Direction,
): Promise<boolean> {
  const last = dossier.surveys.at(-1);
  if (last?.direction !== direction || last.failure || !last.comparison || digestLines.length === 0) return false;
  return (await campaign.store.json<Comparison>(last.comparison)).digestLines.join('\n') !== digestLines.join('\n');
}
