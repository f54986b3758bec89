import { judgeCoverage } from '../coverage.js';
import { createRiskTable } from '../risk/risk-table.js';
import { createRuleBook, type Judged } from './apply-rules.js';
import type { Fleet, Review, Verdict } from './cause.js';
import { groupCauses } from './group-causes.js';
import { observeStack } from './observe-stack.js';

export type { Cause, Finding, Fleet, Member, Review, ReviewedStack, Verdict } from './cause.js';

function verdictOf(judged: Judged[]): Verdict {
  const effects = judged.filter(({ observation }) => observation.origin !== 'drift');
  return (['block', 'review'] as const).find((level) => effects.some((e) => e.member.severity === level)) ?? 'clean';
}

/** Turns the surveys of many stacks into the few decisions that people have to make. */
export function reviewFleet(fleet: Fleet): Review {
  const { stacks } = fleet;
  const coverage = judgeCoverage(
    (fleet.needsCanaries ?? stacks.some((stack) => stack.canary))
      ? stacks.flatMap(({ name, canary, comparison }) =>
          comparison ? [{ name, canary, inventory: comparison.inventory }] : [],
        )
      : [],
  );
  const uncoveredTypes = new Set(coverage.uncovered.types);
  const risks = createRiskTable(fleet.risks ?? []);
  const rules = createRuleBook(fleet);
  const byStack = stacks.map((stack) => ({
    name: stack.name,
    judged: observeStack(stack, risks, uncoveredTypes).map((observation) => rules.judge(observation, stack)),
  }));
  return {
    causes: groupCauses(byStack.flatMap(({ judged }) => judged)),
    verdicts: Object.fromEntries(byStack.map(({ name, judged }) => [name, verdictOf(judged)])),
    unmatchedRules: rules.unmatched(),
    coverage,
  };
}
