import type { Diagnostic } from '../diagnostic.js';
import { changesAndOutputs, objectKey, type Plan } from '../plan/plan.js';
import { byText, dotted } from '../plan/value.js';
import { createRiskTable } from '../risk/risk-table.js';
import type { Comparison, ResourceChange } from './comparison.js';
import { newWarnings, planConcerns } from './concerns.js';
import { actionOf, type Context, describeChange, describeVanished } from './describe-change.js';
import { plannedDifferences } from './differences.js';
import { digestLines } from './digest-lines.js';
import { createDisplay, revealed } from './display.js';
import { fingerprinter } from './fingerprint.js';
import { inventoryOf } from './inventory.js';
import { traceKnockOns } from './knock-on.js';
import { lockOutsOf } from './lock-outs.js';
import { compareProviderMapping } from './provider-mapping.js';
import { compareReadings } from './readings.js';
import { volatilePaths } from './volatile.js';

export type { Comparison } from './comparison.js';
export { volatilePaths } from './volatile.js';

export interface PlansToCompare {
  baseline: Plan;
  candidate: Plan;
  /** Keys the fingerprints. Without it they are empty. */
  key?: string;
  warnings?: { baseline: Diagnostic[]; candidate: Diagnostic[] };
  /** Values to hide besides those that the plans mark. */
  secrets?: string[];
  /** From `volatilePaths`: these count by name only. */
  volatile?: string[];
  /** The candidate was planned on a later state than the baseline, as an inverse plan is. */
  stateMoved?: boolean;
}

const byAddress = (a: ResourceChange, b: ResourceChange) =>
  byText(objectKey(a.address, a.deposed), objectKey(b.address, b.deposed));

function compareChanges(context: Context): { planned: ResourceChange[]; vanished: ResourceChange[] } {
  const [before, after] = [changesAndOutputs(context.baseline), changesAndOutputs(context.candidate)];
  const [planned, vanished]: [ResourceChange[], ResourceChange[]] = [[], []];
  const followed = new Set<string>();
  for (const [key, change] of after) {
    const action = actionOf(change);
    if (!action) continue;
    // The fixes may move an object that the baseline changes under its old address.
    const oldKey = before.has(key) ? key : objectKey(change.previousAddress ?? change.address, change.deposed);
    if (change.steps !== 'no-op' || before.get(oldKey)?.steps === 'no-op') followed.add(oldKey);
    const [described, gone] = describeChange({ key, old: before.get(oldKey), change }, action, context);
    planned.push(described);
    if (gone) vanished.push(gone);
  }
  // A failed plan stops early, so what it lacks has not vanished.
  for (const [key, old] of context.stateMoved || context.candidate.errored ? [] : before) {
    const action = actionOf(old);
    if (action && !followed.has(key)) vanished.push(describeVanished(key, old, action, context));
  }
  return { planned: planned.sort(byAddress), vanished: vanished.sort(byAddress) };
}

const contextOf = ({
  baseline,
  candidate,
  key,
  secrets = [],
  volatile,
  stateMoved = false,
}: PlansToCompare): Context => ({
  baseline,
  candidate,
  stateMoved,
  volatile: new Set(volatile),
  display: createDisplay([baseline, candidate], secrets),
  fingerprint: key === undefined ? () => '' : fingerprinter(key),
  builtInRisks: createRiskTable([]),
});

/** The part of a comparison that says what differs, without what only a campaign needs. */
export type Explanation = Omit<Comparison, 'inventory' | 'digestLines' | 'unsettled'>;

/** Runs last, as objects are matched and traced by their real addresses. */
function hideInstanceKeys(explanation: Explanation, { display }: Context): Explanation {
  const hide = (item: Partial<Record<'address' | 'previousAddress' | 'causedBy', string>>) => {
    for (const name of ['address', 'previousAddress', 'causedBy'] as const) {
      if (item[name]) item[name] = display.address(item[name]);
    }
  };
  for (const item of Object.values(explanation).flat()) {
    hide(item);
    if ('attributes' in item) item.attributes.forEach(hide);
  }
  return explanation;
}

function explain(context: Context, warnings: PlansToCompare['warnings']): Explanation {
  const { baseline, candidate, stateMoved } = context;
  const { planned, vanished } = compareChanges(context);
  const readings = compareReadings(context);
  traceKnockOns(candidate, planned, readings.newValues);
  const explanation = {
    changes: planned.filter(({ type }) => type !== 'output'),
    outputs: planned.filter(({ type }) => type === 'output'),
    vanished,
    dataSources: readings.dataSources,
    rewritten: readings.rewritten,
    lockOuts: stateMoved ? [] : lockOutsOf(baseline, candidate),
    concerns: [...planConcerns(context), ...compareProviderMapping(context), ...readings.concerns].sort(
      (a, b) => byText(a.address, b.address) || byText(a.summary, b.summary),
    ),
    newWarnings: warnings ? newWarnings(warnings, context.display.text) : [],
  };
  return hideInstanceKeys(explanation, context);
}

export const explainPlans = (input: PlansToCompare): Explanation => explain(contextOf(input), input.warnings);

/** Says of every difference between two plans of one stack whether the upgrade or drift is behind it. */
export function comparePlans(input: PlansToCompare & { key: string }): Comparison {
  const context = contextOf(input);
  const { baseline, candidate } = context;
  return {
    ...explain(context, input.warnings),
    inventory: inventoryOf(candidate),
    digestLines: digestLines(context),
    unsettled: volatilePaths(baseline, candidate).some((key) => !context.volatile.has(key)),
  };
}

export interface RevealedChange {
  address: string;
  path: string;
  before: string;
  after: string;
  /** What the old provider would set, if it changes this path too. */
  baselineAfter?: string;
}

/** Every value that the candidate changes, secrets included. It must not leave the reader's terminal. */
export function revealChanges({ baseline, candidate }: { baseline: Plan; candidate: Plan }): RevealedChange[] {
  const old = changesAndOutputs(baseline);
  return [...changesAndOutputs(candidate)]
    .sort(([a], [b]) => byText(a, b))
    .flatMap(([address, change]) => {
      const twin = old.get(address);
      const planned = new Map(
        twin && plannedDifferences(baseline, twin).map((d) => [dotted(d.path), revealed(d.after)]),
      );
      return plannedDifferences(candidate, change)
        .filter(({ recomputed }) => !recomputed)
        .map(({ path, before, after }) => ({
          address,
          path: dotted(path),
          before: revealed(before),
          after: revealed(after),
          baselineAfter: planned.get(dotted(path)),
        }));
    });
}
