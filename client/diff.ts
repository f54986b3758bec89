import { type Explanation, explainPlans } from '../domain/attribution/compare-plans.js';
import type { Fleet, Review, Verdict } from '../domain/causes/cause.js';
import { reviewFleet } from '../domain/causes/review-fleet.js';
import type { Plan } from '../domain/plan/plan.js';
import { judgeReturnPath, type ReturnPath } from '../domain/return-path.js';

export { readPlan } from '../domain/plan/read-plan.js';

export interface Diff extends Omit<Explanation, 'newWarnings'>, Pick<Review, 'causes' | 'unmatchedRules'> {
  /** The upgrade's effect alone. */
  verdict: Verdict;
  /** Null unless the plans prove a lock-out: `open` takes a rehearsal. */
  returnPath: ReturnPath | null;
}

export interface DiffRules extends Pick<Fleet, 'allowed' | 'block' | 'risks'> {
  /** The names of the checks that will run after the apply. */
  checks?: string[];
}

/** Judges a provider upgrade from two plans of one stack. It needs no server and no Terraform. */
export function diffPlans(baseline: Plan, candidate: Plan, rules: DiffRules = {}): Diff {
  // Nothing is approved here, so nothing is fingerprinted, and the same plans give the same output.
  const explanation = explainPlans({ baseline, candidate });
  const inventory = { types: [], modules: [], providers: [] };
  const comparison = { ...explanation, inventory, digestLines: [], unsettled: false };
  const { changes, outputs, vanished, dataSources, rewritten, lockOuts, concerns } = comparison;
  const returnPath = lockOuts.length > 0 ? judgeReturnPath({ baseline, candidate, oldProviderReads: false }) : null;
  const { causes, verdicts, unmatchedRules } = reviewFleet({
    stacks: [{ name: '', wave: '', canary: false, comparison, returnPath }],
    // Plans do not say which stack they are of, so a rule for some stacks may block but cannot allow.
    allowed: rules.allowed?.filter((rule) => rule.stacks === undefined),
    block: rules.block?.map((rule) => ({ ...rule, stacks: undefined })),
    risks: rules.risks,
    checks: rules.checks?.map((name) => ({ name, stacks: [''] })),
  });
  const verdict = verdicts[''] ?? 'block';
  return {
    verdict,
    returnPath,
    changes,
    causes,
    outputs,
    vanished,
    dataSources,
    rewritten,
    lockOuts,
    concerns,
    unmatchedRules,
  };
}

/** 0: nothing for a person; 2: drift or review; 3: block, or drift that a `block` rule names. */
export function exitCodeOf({ causes }: Diff): number {
  const open = causes.filter(({ needs }) => needs !== 'nothing');
  if (open.some(({ origin, needs }) => origin !== 'drift' && needs !== 'explanation')) return 3;
  if (open.some(({ members }) => members.some(({ blockedByRule }) => blockedByRule))) return 3;
  return open.length > 0 ? 2 : 0;
}
