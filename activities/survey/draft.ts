import type { Comparison } from '../../domain/attribution/comparison.js';
import type { Direction, Problem } from '../../domain/campaign/state.js';
import { keyedHash } from '../../domain/hashes.js';
import { changesOutputs, isEmptyPlan, readsRemoteState, remoteChanges } from '../../domain/plan/read-plan.js';
import { canonical } from '../../domain/plan/value.js';
import { filesWrittenInPlace, holdersOfPath } from '../../domain/terraform/copy-traces.js';
import { listed } from '../../domain/wording.js';
import { effectiveApplies, type Survey } from '../evidence/dossier.js';
import type { Pins } from '../evidence/frozen.js';
import { resolvedBackend } from '../workspace/backend.js';
import { hashOfInputs } from '../workspace/current-copy.js';
import type { Layout } from '../workspace/layout.js';
import type { Fingerprint } from '../workspace/layout-contents.js';
import type { Session } from '../workspace/session.js';
import type { State, WorkingCopy } from '../workspace/working-copy.js';
import type { Failure } from './failure.js';
import { type MadePlan, storePlan } from './make-plan.js';

/** What a survey has learned so far. It is kept as evidence even if the survey then fails. */
export interface Draft {
  id: string;
  direction: Direction;
  at: number;
  merged?: boolean;
  from?: Pins;
  baseline?: MadePlan;
}

/** A survey that ends on a finding of its own, with no command having failed. The message must be redacted. */
export class Stopped extends Error {
  readonly failure: Failure;

  constructor(step: string, problem: Problem) {
    super(problem.message);
    this.failure = { step, problem, diagnostics: [{ severity: 'error', summary: problem.message, detail: '' }] };
  }
}

interface Findings
  extends Pick<Survey, 'action' | 'baseline' | 'to' | 'volatile' | 'returnPath' | 'rehearsed' | 'findings'> {
  copy: WorkingCopy;
  layout: Layout;
  fingerprint: Fingerprint;
  state: State;
  made?: MadePlan | undefined;
  comparison?: Comparison | undefined;
}

/** Stores the evidence, and marks the working copy as the one in which this survey's plan may be applied. */
export async function finish(session: Session, draft: Draft, found: Findings): Promise<Survey> {
  const { copy, layout, fingerprint, state, made, comparison, ...rest } = found;
  const { store, key } = session.campaign;
  const [{ identity }, cli] = await Promise.all([session.tools(), copy.cli()]);
  const { type, storage } = await resolvedBackend(copy.workingDirectory);
  const [inputs, secrets, planned, file, compared] = await Promise.all([
    store.putJson(fingerprint.inputs),
    session.storeSecrets(),
    made && storePlan(session, made),
    made && store.put(made.file),
    comparison && store.putJson(comparison),
  ]);
  const holders = made ? holdersOfPath(made.plan, copy.top) : [];
  if (holders.length > 0) {
    const summary = `The path of tfwave's working copy would be written to ${session.redact(listed(holders, 3))}: use path.module in place of abspath() or path.cwd`;
    rest.findings = [
      ...rest.findings,
      { kind: 'copy-path', origin: 'drift', severity: 'block', summary, allowable: true },
    ];
  }
  const digest = keyedHash(key, {
    action: rest.action,
    changes: comparison?.digestLines,
    variables: made && canonical(made.plan.variables),
    inputs,
    definition: session.stack.definition,
    lineage: state.mark.lineage,
    pins: rest.to ?? draft.from,
    returnPath: rest.returnPath,
    findings: rest.findings,
    // An apply that recorded nothing leaves the same plan behind. Running that again takes a new approval.
    earlierApplies: effectiveApplies(session.dossier).length,
  });
  await copy.stamp({ inputs: hashOfInputs(fingerprint), survey: draft.id });
  return {
    ...rest,
    id: draft.id,
    direction: draft.direction,
    at: made?.endedAt ?? Date.now(),
    from: draft.from,
    digest,
    secrets,
    conditions: {
      commit: layout.commit,
      cliVersion: cli.version,
      identity,
      inputs,
      files: fingerprint.files,
      state: state.mark,
    },
    planned: planned && file ? { ...planned, file } : undefined,
    comparison: compared,
    backend: { type, storage },
    empty: made ? isEmptyPlan(made.plan) : false,
    changesOutputs: made ? changesOutputs(made.plan) : false,
    readsRemoteState: layout.config.dependencies.length > 0 || (made !== undefined && readsRemoteState(made.plan)),
    filesInCopy: (made ? filesWrittenInPlace(made.plan) : []).map((address) => session.redact(address)),
    remoteChanges: (made ? remoteChanges(made.plan) : []).map((change) => ({
      ...change,
      address: session.redact(change.address),
    })),
  };
}
