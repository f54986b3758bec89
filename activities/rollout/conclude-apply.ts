import { join } from 'node:path';
import { secretsOfState } from '../../domain/redaction/index.js';
import { type ApplyOutcome, outcomeOfApply, started, unfinished } from '../../domain/terraform/apply-outcome.js';
import { faultOf } from '../../domain/terraform/faults.js';
import { ERRORED_STATE } from '../../domain/terraform/files.js';
import { diagnosticsOf, readable, type StreamEvent } from '../../domain/terraform/output.js';
import { isWholeState, providerContent } from '../../domain/terraform/state.js';
import { listed } from '../../domain/wording.js';
import { retryIfPatient } from '../boundary.js';
import type { ApplyRecord, Survey } from '../evidence/dossier.js';
import { readIfThere } from '../files/read-if-there.js';
import { describeErrors } from '../survey/failure.js';
import { type JobRecord, jobFolder } from '../terraform/apply-job.js';
import { rescueErroredState } from '../terraform/errored-state.js';
import { CommandFailure } from '../terraform/terraform.js';
import type { Session } from '../workspace/session.js';
import { WorkingCopy } from '../workspace/working-copy.js';

type End = JobRecord & { events: StreamEvent[] };

/** A state that is read this soon after the apply is taken to be the apply's own. */
const STILL_OURS_MS = 5000;

/** Fills in the record from what the job left behind. */
export async function concludeApply(session: Session, survey: Survey, record: ApplyRecord, end: End): Promise<void> {
  const { store } = session.campaign;
  const { events } = end;
  const copy = new WorkingCopy(session);
  const isThere = (await copy.reopen()) !== undefined;
  const job = jobFolder(store, survey.id);
  // The runner does this, unless it was killed.
  rescueErroredState(copy.workingDirectory, job);
  const erroredPath = join(job, ERRORED_STATE);
  const errored = await readIfThere(erroredPath);
  if (errored) {
    record.erroredState = { ref: await store.put(errored), path: erroredPath };
    if (isWholeState(errored)) session.hide(secretsOfState(errored));
  }
  const outcome = errored
    ? 'unknown'
    : survey.action === 'restore'
      ? outcomeOfRestore(end)
      : outcomeOfApply(end.exit, events);
  // Reading the new state also teaches the redactor the secrets that the apply made.
  const isPrompt = Date.now() - (end.endedAt ?? 0) < STILL_OURS_MS;
  const state =
    isThere && outcome !== 'refused' ? await copy.state().catch((error) => doWithout(session, error)) : undefined;
  // Only if it is surely the apply's own: a restore must never take a colleague's write for the campaign's.
  const after = state && (isPrompt || providerContent(state.text) === survey.rehearsed) ? state.mark : undefined;
  const errors = describeErrors(session.redactAll(diagnosticsOf(events)));

  if (outcome === 'refused') record.problem = { kind: 'apply', message: errors };
  if (outcome === 'failed') {
    const reached = new Set(started(events));
    // A `for_each` key can hold a secret.
    const shown = new Set([...reached].map((address) => session.redact(address)));
    record.remoteChanges = record.remoteChanges.filter(({ address }) => shown.has(session.redact(address)));
    const done = [...reached].filter((address) => !unfinished(events).includes(address));
    const message = `The apply failed. ${errors}\n${done.length > 0 ? `It had finished ${session.redact(listed(done))}.` : 'It had finished nothing.'} Resume to plan what is left behind a new gate, or roll back.`;
    record.problem = { kind: 'apply', message };
  }
  if (outcome === 'unknown') {
    const lock = isThere
      ? await lockHolder(session, copy, survey)
      : 'The working copy is lost, so the state lock was not looked at.';
    const damage = isThere && !state ? 'The state cannot be read now. If it is empty or cut short, replace it. ' : '';
    const message = describeDoubt(session, record, end, errors, damage + lock);
    record.problem = { kind: 'unknown-outcome', message };
  }
  session.log(`== ${survey.action === 'restore' ? 'state restore' : 'apply'}\n${readable(events)}\n`);
  survey.secrets = await session.storeSecrets();
  Object.assign(record, { outcome, after });
}

const outcomeOfRestore = ({ exit }: End): ApplyOutcome =>
  exit?.code === 0 ? 'applied' : exit?.code === 1 ? 'refused' : 'unknown';

/** The outcome is reported even if the backend cannot be asked, but a passing fault is worth a second try. */
function doWithout(session: Session, error: unknown): undefined {
  session.signal.throwIfAborted();
  if (error instanceof CommandFailure && faultOf(error.diagnostics) === 'passing')
    retryIfPatient(`The ${error.step} after the apply failed.`, 1);
}

/** Asks for the lock as a plan would. It is never forced. */
async function lockHolder(session: Session, copy: WorkingCopy, { backend }: Survey): Promise<string> {
  const options = { out: join(session.folder, 'last.tfplan'), varFiles: session.stack.varFiles, refresh: false };
  const probe = await copy
    .terraform()
    .then((terraform) => terraform.plan('lock probe', options))
    .catch((error) => doWithout(session, error));
  if (probe && !probe.failed) return 'Nobody holds the state lock.';
  if (probe) doWithout(session, new CommandFailure('lock probe', probe.diagnostics));
  const note = probe?.diagnostics.flatMap(({ detail }) => detail.match(/^\s*(ID|Operation|Who|Created):.*/gm) ?? []);
  if (!note?.length) return 'The state lock could not be looked at.';
  // The pg backend's lock note describes whoever asks.
  if (backend.type === 'pg') return 'A live database connection holds the state lock.';
  return `The state is still locked (${session.redact(note.join(',').replace(/\s+/g, ' ').trim())}). If that is this apply's lock, release it yourself with \`force-unlock\`.`;
}

function describeDoubt(
  session: Session,
  record: ApplyRecord,
  { exit, pid, events }: End,
  errors: string,
  lock: string,
): string {
  const how = exit
    ? `Terraform ${exit.signal ? `was killed by ${exit.signal}` : `exited with ${exit.code}`} and may not have recorded all that it did.`
    : `The apply left no record of its end, so its machine or its wrapper was lost${pid ? ` (Terraform's process id was ${pid})` : ''}.`;
  const inFlight = unfinished(events);
  const finished = started(events).filter((address) => !inFlight.includes(address));
  return [
    `The outcome of the apply is unknown. ${how} ${errors}`.trim(),
    `In flight: ${session.redact(listed(inFlight)) || 'nothing that was logged'}. Finished, but perhaps not in the state: ${session.redact(listed(finished)) || 'nothing'}.`,
    ...(record.erroredState
      ? [
          `Terraform could not write the backend, and left its state in ${record.erroredState.path}. Send it with \`state push\`.`,
        ]
      : []),
    lock,
    `The state from before is ${session.campaign.store.pathOf(record.backup)}. Import what exists and is not in the state, then resolve the stack.`,
  ].join('\n');
}
