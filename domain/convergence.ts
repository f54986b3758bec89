import { explainPlans, volatilePaths } from './attribution/compare-plans.js';
import type { Action, Plan } from './plan/plan.js';
import { isEmptyPlan } from './plan/read-plan.js';

export interface SecondPlan {
  /** `explained`: it holds only what the baseline kept planning already. */
  outcome: 'empty' | 'explained' | 'keeps-changing';
  /** What keeps changing or, if nothing does, what is explained. */
  changes: { address: string; action: Action | 'unrecognised'; paths: string[] }[];
}

/** Judges the plan made after the apply. Some stacks never converged under the old provider either. */
export function judgeSecondPlan({
  baseline,
  applied,
  second,
}: {
  baseline: Plan;
  applied: Plan;
  second: Plan;
}): SecondPlan {
  if (isEmptyPlan(second)) return { outcome: 'empty', changes: [] };
  // A value that differs between the applied plan and the second, and that the baseline changed too, is a clock.
  const volatile = volatilePaths(applied, second);
  const { changes, outputs, concerns } = explainPlans({
    baseline,
    candidate: second,
    volatile,
    stateMoved: true,
  });
  const planned = [...changes, ...outputs];
  const unexplained: SecondPlan['changes'] = [
    ...planned
      .filter(({ origin }) => origin !== 'drift')
      .map(({ address, action, paths, attributes }) => ({
        address,
        action,
        paths: paths.filter((path) => attributes.some((a) => a.path === path && a.origin !== 'drift')),
      })),
    ...concerns
      .filter(
        ({ kind, origin }) => origin !== 'drift' && ['errored-plan', 'unrecognised', 'provider-action'].includes(kind),
      )
      .map(({ address }) => ({ address, action: 'unrecognised' as const, paths: [] })),
  ];
  if (unexplained.length > 0) return { outcome: 'keeps-changing', changes: unexplained };
  return { outcome: 'explained', changes: planned.map(({ address, action, paths }) => ({ address, action, paths })) };
}
