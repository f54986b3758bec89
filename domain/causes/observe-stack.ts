import type { Comparison, Concern, ConcernKind, ResourceChange } from '../attribution/comparison.js';
import { hashOf } from '../attribution/fingerprint.js';
import type { Diagnostic } from '../diagnostic.js';
import type { RiskTable } from '../risk/risk-table.js';
import { shortened } from '../wording.js';
import type { ReviewedStack, Severity } from './cause.js';
import type { Observation } from './observation.js';
import { observeChange, observeVanished } from './observe-changes.js';

const CONCERNS: Record<ConcernKind, { severity: Severity; why: string }> = {
  'errored-plan': { severity: 'block', why: 'A failed plan cannot be applied, and what it lacks proves nothing.' },
  unrecognised: { severity: 'block', why: 'tfwave cannot tell what this would do. Read the text plan.' },
  'provider-mapping': { severity: 'block', why: 'The same configuration would reach another account or region.' },
  'provider-action': { severity: 'block', why: 'An action has effects that no plan shows and no rollback undoes.' },
  'state-rewrite': {
    severity: 'review',
    why: 'Whatever uses the id gets a new one, and the old provider may not know it.',
  },
  'failing-check': {
    severity: 'review',
    why: 'Terraform only warns about it. It does not fail under the old provider.',
  },
};

const RETURN_PATHS = {
  restore: {
    severity: 'review',
    summary: 'State upgrade: the old provider cannot read the new state',
    why: 'Nothing remote changes, so restoring the state backup is the way back.',
  },
  none: {
    severity: 'block',
    summary: 'State upgrade with no way back',
    why: 'The old provider cannot read the new state, and the apply changes real objects, so a backup would not match them.',
  },
  unknown: {
    severity: 'block',
    summary: 'The way back is not proven',
    why: 'The rehearsal of the old provider on the new state gave no answer.',
  },
} as const;

const aboutStack = { origin: 'upgrade', rules: 'none' } as const;

function observeConcern({ kind, origin, address, summary, values, fingerprint }: Concern): Observation {
  return {
    origin,
    kind,
    variant: summary,
    severity: CONCERNS[kind].severity,
    summary,
    why: [CONCERNS[kind].why],
    rules: 'block',
    mustFix: kind === 'errored-plan',
    member: { address, ...values, fingerprint },
  };
}

function observeReturnPath({ returnPath, comparison }: ReviewedStack): Observation[] {
  if (returnPath === null || returnPath === 'open') return [];
  const { severity, summary, why } = RETURN_PATHS[returnPath];
  const lockOuts = returnPath === 'unknown' ? [] : (comparison?.lockOuts ?? []);
  const kind = returnPath === 'unknown' ? 'unknown-return-path' : 'state-upgrade';
  return (lockOuts.length > 0 ? lockOuts : [{ address: '', detail: undefined }]).map(({ address, detail }) => ({
    ...aboutStack,
    kind,
    variant: returnPath,
    severity,
    summary,
    why: [why],
    member: { address, note: detail, fingerprint: hashOf(returnPath, detail) },
  }));
}

function diagnosticMember({ address, file, line, summary, detail }: Diagnostic): Observation['member'] {
  const place = file && (line === undefined ? file : `${file}:${line}`);
  const note = shortened([place, detail].filter(Boolean).join(': '), 800);
  return { address: address ?? '', note, fingerprint: hashOf(summary, file, detail) };
}

function observeFailure({ step, diagnostics }: NonNullable<ReviewedStack['failure']>): Observation[] {
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  const unexplained: Diagnostic = { severity: 'error', summary: 'no error was reported', detail: '' };
  return (errors.length > 0 ? errors : [unexplained]).map((error) => ({
    ...aboutStack,
    kind: 'failed-survey',
    variant: `${step} ${error.summary}`,
    severity: 'block',
    summary: `The survey failed at ${step}: ${shortened(error.summary, 200)}`,
    why: ['There is no plan to review or apply.'],
    mustFix: true,
    member: diagnosticMember(error),
  }));
}

function observeWarning(warning: Diagnostic): Observation {
  const deprecation = /deprecat/i.test(warning.summary + warning.detail);
  return {
    ...aboutStack,
    kind: 'new-warning',
    variant: warning.summary,
    severity: 'info',
    summary: `New ${deprecation ? 'deprecation' : 'warning'}: ${shortened(warning.summary, 200)}`,
    why: deprecation ? ['It still works. A later release may remove it.'] : [],
    member: diagnosticMember(warning),
  };
}

function observeUncovered({ changes }: Comparison, uncovered: Set<string>): Observation[] {
  return changes
    .filter(({ type, origin }) => origin !== 'drift' && uncovered.has(type))
    .map(({ type, address, fingerprint }) => ({
      ...aboutStack,
      kind: 'uncovered-type',
      type,
      severity: 'block',
      summary: `${type} changes, and no canary has one`,
      why: ['This change would first be tried outside the canary. Add a stack that has this type to `canary_stack`.'],
      member: { address, fingerprint },
    }));
}

/** Everything about one stack that a person may have to decide. */
export function observeStack(stack: ReviewedStack, risks: RiskTable, uncoveredTypes: Set<string>): Observation[] {
  const { comparison, failure, findings = [] } = stack;
  const storage = new Set(stack.backend?.storage.map((name) => hashOf(name)));
  const holdsState = ({ storageNames = [] }: ResourceChange) => storageNames.some((name) => storage.has(name));
  const setting = { risks, holdsState };
  return [
    ...(failure ? observeFailure(failure) : []),
    ...findings.map(
      ({ kind, severity, summary, allowable, origin = 'upgrade' }): Observation => ({
        ...aboutStack,
        origin,
        kind: 'finding',
        variant: `${kind} ${summary}`,
        severity: allowable ? severity : 'block',
        summary,
        why: [],
        mustFix: !allowable,
        member: { address: '', fingerprint: hashOf(kind, summary) },
      }),
    ),
    // After a failure there is no apply to come back from.
    ...(failure ? [] : observeReturnPath(stack)),
    ...(comparison
      ? [
          ...[...comparison.changes, ...comparison.outputs].flatMap((change) => observeChange(change, setting)),
          ...comparison.vanished.flatMap((change) => observeVanished(change, setting)),
          ...comparison.concerns.map(observeConcern),
          ...comparison.newWarnings.map(observeWarning),
          ...observeUncovered(comparison, uncoveredTypes),
        ]
      : []),
  ];
}
