import type { Diagnostic } from '../diagnostic.js';
import { changesAndOutputs } from '../plan/plan.js';
import { equal, type Value } from '../plan/value.js';
import type { Redactor } from '../redaction/redactor.js';
import { shortened } from '../wording.js';
import type { Concern, ConcernKind, Origin } from './comparison.js';
import type { Context } from './describe-change.js';

const MODES = new Set(['managed', 'data', 'ephemeral', 'output']);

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
  for (const [key, { action, steps, mode, before, after }] of changesAndOutputs(candidate)) {
    if (action === 'unrecognised' || (action === 'read' && mode === 'managed')) {
      report('unrecognised', key, `The plan has an action that tfwave does not know: ${quoted(steps)}`, [
        before,
        after,
      ]);
    } else if (action !== 'no-op' && !MODES.has(mode)) {
      report('unrecognised', key, `The plan has a kind of resource that tfwave does not know: ${quoted(mode)}`, after);
    }
  }
  const moved = new Set([...candidate.changes.values()].map((change) => change.previousAddress));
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
