import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Problem } from '../../domain/campaign/state.js';
import { TfwaveError } from '../../domain/errors.js';
import { ERRORED_STATE } from '../../domain/terraform/files.js';
import { withSerial } from '../../domain/terraform/state.js';
import { effectiveApplies, type Survey } from '../evidence/dossier.js';
import type { Host, StackRef } from '../host.js';
import { endOfJob, jobFolder, startJob } from '../terraform/apply-job.js';
import { type Session, withSession } from '../workspace/session.js';
import { WorkingCopy } from '../workspace/working-copy.js';
import { type Clearance, takeClearance } from './clear-apply.js';
import { concludeApply } from './conclude-apply.js';

export type ApplyResult =
  | { outcome: 'ended'; problem?: Problem | undefined; changesOutputs: boolean; filesInCopy: string[] }
  /** Terraform turned the plan down before it began. */
  | { outcome: 'stale'; why: string }
  | { outcome: 'not-started' };

/**
 * Applies the stack's saved plan, once. A second call follows the apply that the first one started, and without a
 * ticket that is still good, that is all that it does.
 */
export const applyStack = (host: Host, request: StackRef & { ticket?: string }): Promise<ApplyResult> =>
  withSession(host, request, async (session) => {
    const survey = session.dossier.surveys.at(-1);
    if (!survey || survey.failure) return { outcome: 'not-started' };
    session.step(survey.action === 'restore' ? 'state restore' : 'apply');
    const earlier = await follow(session, survey);
    const clearance = request.ticket === undefined ? undefined : takeClearance(request.ticket);
    const copy = new WorkingCopy(session);
    const mayStart = !earlier && clearance?.survey === survey.id && (await copy.reopen())?.survey === survey.id;
    if (!mayStart) return earlier ?? { outcome: 'not-started' };

    await start(session, copy, survey, clearance);
    const result = await follow(session, survey);
    if (result) return result;
    throw new TfwaveError(
      'apply-not-started',
      `The apply of ${session.stack.name} could not be started. Its log is in ${jobFolder(session.campaign.store, survey.id)}.`,
      'Mend that on the worker, then resume.',
    );
  });

async function follow(session: Session, survey: Survey): Promise<ApplyResult | undefined> {
  const { dossier, campaign, signal } = session;
  const record = dossier.applies.find((each) => each.survey === survey.id);
  if (!record) return undefined;
  if (record.outcome === undefined) {
    const end = await endOfJob(jobFolder(campaign.store, survey.id), signal);
    if (end) await concludeApply(session, survey, record, end);
    else dossier.applies = dossier.applies.filter((each) => each !== record);
    await session.save();
    if (!end) return undefined;
  }
  if (record.outcome === 'refused') return { outcome: 'stale', why: record.problem?.message ?? 'Terraform refused it' };
  return {
    outcome: 'ended',
    problem: record.problem,
    changesOutputs: survey.changesOutputs,
    filesInCopy: survey.filesInCopy,
  };
}

async function start(session: Session, copy: WorkingCopy, survey: Survey, clearance: Clearance): Promise<void> {
  const { dossier, campaign, signal } = session;
  const { store } = campaign;
  const folder = jobFolder(store, survey.id);
  // One that lies in the user's root is from some other apply.
  await rm(join(copy.workingDirectory, ERRORED_STATE), { force: true });

  let args: string[];
  const original = effectiveApplies(dossier)[0]?.backup;
  if (survey.planned) {
    // Reading it checks that the file is still the plan that was stored.
    await store.bytes(survey.planned.file);
    args = ['apply', '-json', '-input=false', store.pathOf(survey.planned.file)];
  } else if (survey.action === 'restore' && original) {
    // Without -force, so Terraform refuses if anyone writes first.
    const restored = join(folder, 'restored.tfstate');
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeFile(restored, withSerial(await store.text(original), clearance.before.serial + 1), { mode: 0o600 });
    args = ['state', 'push', '-no-color', restored];
  } else throw new Error('the survey has nothing to apply');

  dossier.applies.push({
    ...clearance,
    direction: survey.direction,
    at: Date.now(),
    remoteChanges: survey.remoteChanges,
  });
  await session.save();
  signal.throwIfAborted();
  await startJob(folder, (await copy.terraform()).invocation(...args), signal);
}
