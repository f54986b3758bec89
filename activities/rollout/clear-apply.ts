import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Ref } from '../../domain/campaign/state.js';
import { nextOpening } from '../../domain/change-window.js';
import { TfwaveError } from '../../domain/errors.js';
import type { StateMark } from '../../domain/terraform/state.js';
import type { StoredReview } from '../evidence/reviews.js';
import { MIB, requireSpace } from '../files/free-space.js';
import type { Host, StackRef } from '../host.js';
import { CommandFailure } from '../terraform/terraform.js';
import { type Session, withSession } from '../workspace/session.js';
import { WorkingCopy } from '../workspace/working-copy.js';
import { checkFreshness } from './freshness.js';

export interface Approval {
  /** The review whose digest was approved. */
  review: Ref;
  /** Even an empty plan is applied. */
  everyStep: boolean;
  justSurveyed: boolean;
}

export type ClearanceResult =
  | { outcome: 'cleared'; ticket: string }
  /** An empty plan with an open return path, which needs no apply. */
  | { outcome: 'inert' }
  | { outcome: 'stale'; why: string }
  /** The stack's plan is no longer the approved one. */
  | { outcome: 'changed' }
  | { outcome: 'closed'; until: number; reason: string };

export interface Clearance {
  survey: string;
  review: Ref;
  backup: Ref;
  before: StateMark;
}

/** Short-lived and in memory only, so a worker that was away or restarted starts no apply on what it checked before. */
const clearances = new LRUCache<string, Clearance>({ max: 10_000, ttl: 20_000 });

export function takeClearance(ticket: string): Clearance | undefined {
  const clearance = clearances.get(ticket);
  clearances.delete(ticket);
  return clearance;
}

const SPARE_BYTES = 64 * MIB;
/** The state, its backups and Terraform's own copies, with room to grow. */
const STATE_COPIES = 8;

/** Every guard before an apply, and the state backup. It changes nothing, so a pause or an abort can still stop it. */
export const clearApply = (host: Host, request: StackRef & Approval): Promise<ClearanceResult> =>
  withSession(host, request, async (session) => {
    const { dossier, campaign, stack } = session;
    const survey = dossier.surveys.at(-1);
    if (!survey || survey.failure) return { outcome: 'stale', why: 'it has no plan' };
    if ((await approvedDigests(session, request.review)).get(stack.name) !== survey.digest)
      return { outcome: 'changed' };
    if (dossier.applies.some((apply) => apply.survey === survey.id))
      return { outcome: 'stale', why: 'it has been tried' };

    session.step('state backup');
    const copy = new WorkingCopy(session);
    const freshness = await checkFreshness(session, copy, survey, request.justSurveyed).catch((error: unknown) => {
      // A new survey meets the same fault, and knows how to retry or report it.
      if (error instanceof CommandFailure || error instanceof TfwaveError) return { stale: 'it could not be checked' };
      throw error;
    });
    const closed = survey.direction === 'forward' && nextOpening(campaign.frozen.contract, stack.wave, Date.now());
    if (closed) return { outcome: 'closed', until: closed.at, reason: closed.reason };
    if ('stale' in freshness) return { outcome: 'stale', why: freshness.stale };
    if (survey.empty && survey.returnPath === 'open' && !request.everyStep) return { outcome: 'inert' };

    const { text, mark } = freshness.state;
    // Terraform truncates a local state before it writes it, so a full disk must stop an apply before it starts.
    for (const folder of [campaign.store.folder, ...(copy.stateFile ? [dirname(copy.stateFile)] : [])]) {
      await requireSpace(folder, SPARE_BYTES + STATE_COPIES * text.length);
    }
    const ticket = randomUUID();
    clearances.set(ticket, {
      survey: survey.id,
      review: request.review,
      backup: await campaign.store.put(text),
      before: mark,
    });
    return { outcome: 'cleared', ticket };
  });

const digestsByReview = new LRUCache<Ref, Map<string, string>>({ max: 16 });

async function approvedDigests({ campaign }: Session, review: Ref): Promise<Map<string, string>> {
  const digests =
    digestsByReview.get(review) ??
    new Map((await campaign.store.json<StoredReview>(review)).stacks.map(({ name, digest }) => [name, digest]));
  digestsByReview.set(review, digests);
  return digests;
}
