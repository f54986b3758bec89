import { lockOutsOf } from './attribution/lock-outs.js';
import type { Plan } from './plan/plan.js';
import { remoteChanges } from './plan/read-plan.js';

/** `open`: the old provider reads the new state. `restore`: it does not, but the backup serves. `none`: neither. */
export type ReturnPath = 'open' | 'restore' | 'none' | 'unknown';

export interface ReturnPathEvidence {
  baseline: Plan;
  candidate: Plan;
  /** The result of the rehearsal on the plan's embedded state; undefined without one. */
  oldProviderReads: boolean | undefined;
}

export function judgeReturnPath({ baseline, candidate, oldProviderReads }: ReturnPathEvidence): ReturnPath {
  // A rehearsal outranks the plans on the objects it saw. It does not see what the apply will write.
  const proven = lockOutsOf(baseline, candidate).some((lockOut) => lockOut.planned || oldProviderReads === undefined);
  if (proven || oldProviderReads === false) return remoteChanges(candidate).length > 0 ? 'none' : 'restore';
  return oldProviderReads ? 'open' : 'unknown';
}
