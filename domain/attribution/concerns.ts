import type { Diagnostic } from '../diagnostic.js';
import { changesAndOutputs, type PlannedChange } from '../plan/plan.js';
import { equal, type Value, valueAt } from '../plan/value.js';
import type { Redactor } from '../redaction/redactor.js';
import { shortened } from '../wording.js';
import type { Concern, ConcernKind, Origin } from './comparison.js';
import type { Context } from './describe-change.js';
import { type Difference, differences } from './differences.js';
import { alike } from './meaning.js';

const MODES = new Set(['managed', 'data', 'ephemeral', 'output']);

const DATA_ACTIONS = new Set(['no-op', 'read', 'delete', 'move']);

function oddityOf(change: PlannedChange, quoted: (text: string) => string): string | undefined {
  const { action, steps, mode } = change;
  if (
    action === 'unrecognised' ||
    (mode === 'data' ? !DATA_ACTIONS.has(action) : action === 'read' && mode === 'managed')
  ) {
    return `an action that tfwave does not know: ${quoted(steps)}`;
  }
  if (action !== 'no-op' && !MODES.has(mode)) return `a kind of resource that tfwave does not know: ${quoted(mode)}`;
  return undefined;
}

/** Terraform writes no such entry, so nothing says what an apply would do with it. */
function changesWithoutAction({ steps, mode, before, after }: PlannedChange, old: PlannedChange | undefined): boolean {
  if (steps !== 'no-op' || before === after || before === null || after === null || mode === 'data') return false;
  const isNews = ({ path, before: from, after: to }: Difference) =>
    from !== undefined &&
    !alike(from, to) &&
    !(old?.steps === 'no-op' && alike(valueAt(old.before, path), from) && alike(valueAt(old.after, path), to));
  return differences(before, after).some(isNews);
}

/** What is wrong with the plans as a whole, and what they do outside their resource changes. */
export function planConcerns({ baseline, candidate, stateMoved, fingerprint, display }: Context): Concern[] {
  const concerns: Concern[] = [];
  const report = (kind: ConcernKind, address: string, summary: string, content?: Value, origin: Origin = 'upgrade') =>
    concerns.push({ kind, origin, address, summary, fingerprint: fingerprint(kind, address, summary, content) });
  const quoted = (text: string) => JSON.stringify(shortened(display.text(text), 60));

  if (baseline.errored) report('errored-plan', '', 'The baseline plan failed, so there is nothing to compare with');
  if (candidate.errored) report('errored-plan', '', 'The candidate plan failed, and holds only part of the changes');
  if (baseline.errored || candidate.errored) return concerns;

  if (baseline.complete && !candidate.complete) report('unrecognised', '', 'The candidate plan is incomplete');
  for (const [name, section] of candidate.unrecognised) {
    report('unrecognised', '', `The plan has a section that tfwave does not know: ${quoted(name)}`, section);
  }
  const strange = new Set<string>();
  // What the old provider would do is unknown too if its plan is, and with it what has vanished.
  for (const plan of stateMoved ? [candidate] : [candidate, baseline]) {
    for (const changes of [plan.changes, plan.outputs]) {
      changes.forEach((change, key) => {
        const oddity = oddityOf(change, quoted);
        if (!oddity || strange.has(key)) return;
        strange.add(key);
        const name = plan === candidate ? 'plan' : 'baseline plan';
        report('unrecognised', key, `The ${name} has ${oddity}`, [change.before, change.after]);
      });
    }
  }
  for (const [key, change] of changesAndOutputs(candidate)) {
    if (!changesWithoutAction(change, baseline.changes.get(key) ?? baseline.outputs.get(key))) continue;
    report('unrecognised', key, 'The plan changes a value, though it plans no action', [change.before, change.after]);
  }
  const moved = new Set(Array.from(candidate.changes.values(), (change) => change.previousAddress));
  for (const [key, { mode, action }] of stateMoved ? [] : baseline.changes) {
    if (mode !== 'managed' || action !== 'no-op' || candidate.changes.has(key) || candidate.prior.has(key)) continue;
    if (moved.has(key)) continue;
    report('unrecognised', key, 'A resource of the baseline is missing from the candidate plan');
  }
  for (const [address, calls] of candidate.invocations) {
    const origin = equal(baseline.invocations.get(address), calls) ? 'drift' : 'upgrade';
    report('provider-action', address, 'The apply invokes a provider action', calls, origin);
  }
  for (const [address, status] of candidate.checks) {
    const fails = (result: string | undefined) => result === 'fail' || result === 'error';
    if (fails(status) && !fails(baseline.checks.get(address))) {
      report('failing-check', address, 'A check in the configuration fails under the new provider');
    }
  }
  return concerns;
}

export function newWarnings(
  warnings: { baseline: Diagnostic[]; candidate: Diagnostic[] },
  redact: Redactor,
): Diagnostic[] {
  // Providers reword their warnings, and fixes move lines.
  const identify = ({ summary, address, file }: Diagnostic) => JSON.stringify([summary, address, file]);
  const known = new Map<string, number>();
  for (const id of warnings.baseline.map(identify)) known.set(id, (known.get(id) ?? 0) + 1);
  const seenWhole = new Set(warnings.baseline.map((warning) => identify(warning) + warning.detail));
  const counts = new Map<string, number>();
  for (const id of warnings.candidate.map(identify)) counts.set(id, (counts.get(id) ?? 0) + 1);
  return warnings.candidate
    .filter((warning) => warning.severity === 'warning' && !seenWhole.has(identify(warning) + warning.detail))
    .filter((warning) => (counts.get(identify(warning)) ?? 0) > (known.get(identify(warning)) ?? 0))
    .map((warning) => ({
      ...warning,
      summary: redact(warning.summary),
      detail: shortened(redact(warning.detail), 600),
    }));
}
