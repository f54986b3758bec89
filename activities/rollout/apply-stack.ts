import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Problem, Ref } from '../../domain/campaign/state.js';
import { nextOpening } from '../../domain/change-window.js';
import { TfwaveError } from '../../domain/errors.js';
import { ERRORED_STATE } from '../../domain/terraform/files.js';
import { withSerial } from '../../domain/terraform/state.js';
import { type ApplyRecord, effectiveApplies, type Survey } from '../evidence/dossier.js';
import type { StoredReview } from '../evidence/reviews.js';
import { MIB, requireSpace } from '../files/free-space.js';
import type { Host, StackRef } from '../host.js';
import { endOfJob, jobFolder, startJob } from '../terraform/apply-job.js';
import { CommandFailure } from '../terraform/terraform.js';
import { type Session, withSession } from '../workspace/session.js';
import { type State, WorkingCopy } from '../workspace/working-copy.js';
import { concludeApply } from './conclude-apply.js';
import { checkFreshness } from './freshness.js';

export interface Approval {
  /** The review whose digest was approved. */
  review: Ref;
  /** Even an empty plan is applied. */
  everyStep: boolean;
  justSurveyed: boolean;
}

export type ApplyResult =
  | { outcome: 'applied'; changesOutputs: boolean }
  | { outcome: 'failed'; changesOutputs: boolean; problem: Problem }
  /** An empty plan with an open return path, which needs no apply. */
  | { outcome: 'inert' }
  | { outcome: 'stale'; why: string }
  /** The stack's plan is no longer the approved one. */
  | { outcome: 'changed' }
  | { outcome: 'closed'; until: number; reason: string }
  | { outcome: 'not-started' };

/**
 * Applies the stack's saved plan, once. A second call follows the apply that the first one started, and without an
 * approval that is all that it does. Each guard runs here, just before the start, as a worker may have been away for days.
 */
export const applyStack = (host: Host, request: StackRef & { approval?: Approval }): Promise<ApplyResult> =>
  withSession(host, request, async (session) => {
    const { approval } = request;
    const survey = session.dossier.surveys.at(-1);
    if (!survey || survey.failure) return { outcome: 'stale', why: 'it has no plan' };
    session.step(survey.action === 'restore' ? 'state restore' : 'apply');
    const earlier = await follow(session, survey);
    if (earlier || !approval) return earlier ?? { outcome: 'not-started' };

    if ((await approvedDigests(session, approval.review)).get(session.stack.name) !== survey.digest)
      return { outcome: 'changed' };
    const copy = new WorkingCopy(session);
    const freshness = await checkFreshness(session, copy, survey, approval.justSurveyed).catch((error: unknown) => {
      // A new survey meets the same fault, and knows how to retry or report it.
      if (error instanceof CommandFailure || error instanceof TfwaveError) return { stale: 'it could not be checked' };
      throw error;
    });
    const closed =
      survey.direction === 'forward' && nextOpening(session.campaign.frozen.contract, session.stack.wave, Date.now());
    if (closed) return { outcome: 'closed', until: closed.at, reason: closed.reason };
    if ('stale' in freshness) return { outcome: 'stale', why: freshness.stale };
    if (survey.empty && survey.returnPath === 'open' && !approval.everyStep) return { outcome: 'inert' };

    await start(session, copy, survey, freshness.state, approval.review);
    const result = await follow(session, survey);
    if (result) return result;
    throw new Error(`the apply could not be started; its log is in ${jobFolder(session.campaign.store, survey.id)}`);
  });

const digestsByReview = new LRUCache<Ref, Map<string, string>>({ max: 16 });

async function approvedDigests({ campaign }: Session, review: Ref): Promise<Map<string, string>> {
  const digests =
    digestsByReview.get(review) ??
    new Map((await campaign.store.json<StoredReview>(review)).stacks.map(({ name, digest }) => [name, digest]));
  digestsByReview.set(review, digests);
  return digests;
}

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
  const { changesOutputs } = survey;
  if (record.outcome === 'refused') return { outcome: 'stale', why: record.problem?.message ?? 'Terraform refused it' };
  return record.problem
    ? { outcome: 'failed', problem: record.problem, changesOutputs }
    : { outcome: 'applied', changesOutputs };
}

const SPARE_BYTES = 64 * MIB;
/** The state, its backups and Terraform's own copies, with room to grow. */
const STATE_COPIES = 8;

async function start(session: Session, copy: WorkingCopy, survey: Survey, state: State, review: Ref): Promise<void> {
  const { dossier, campaign, signal } = session;
  const { store } = campaign;
  const folder = jobFolder(store, survey.id);
  // Terraform truncates a local state before it writes it, so a full disk must stop an apply before it starts.
  for (const each of [store.folder, ...(copy.stateFile ? [dirname(copy.stateFile)] : [])])
    await requireSpace(each, SPARE_BYTES + STATE_COPIES * state.text.length);

  // One that lies in the user's root is from some other apply.
  await rm(join(copy.directory, ERRORED_STATE), { force: true });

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
    await writeFile(restored, withSerial(await store.text(original), state.mark.serial + 1), { mode: 0o600 });
    args = ['state', 'push', '-no-color', restored];
  } else throw new Error('the survey has nothing to apply');

  const record: ApplyRecord = {
    survey: survey.id,
    direction: survey.direction,
    at: Date.now(),
    review,
    backup: await store.put(state.text),
    before: state.mark,
    remoteChanges: survey.remoteChanges,
  };
  dossier.applies.push(record);
  await session.save();
  signal.throwIfAborted();
  await startJob(folder, (await copy.terraform()).invocation(...args), signal);
}
