import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { WorkflowNotFoundError } from '@temporalio/client';
import type { DecisionKind, Payload } from '../domain/campaign/decision-schema.js';
import type { Headline } from '../domain/campaign/headline.js';
import { CAMPAIGN_WORKFLOW, type CampaignInput } from '../workflows/messages.js';
import { type Link, WORKER_PATIENCE_MS } from './link.js';
import { type Guidance, guidanceFor } from './next-steps.js';
import { asTfwaveError, readPublished } from './published.js';
import { signed } from './signer.js';

export interface DecisionResult {
  /** `queued`: no worker answered in time. The decision is safe in Temporal, and is ruled on when one does. */
  outcome: 'accepted' | 'refused' | 'queued';
  message: string;
  requestId: string;
  /** Who is awaited now, and the commands that follow. */
  guidance?: Guidance | undefined;
}

/** `answers` is the id of the wait that the person saw. Default: the present one. */
export type DecisionFields<Kind extends DecisionKind> = Omit<
  Payload<Kind>,
  'requestId' | 'by' | 'signature' | 'answers'
> & {
  answers?: string | undefined;
};

const ANSWERS_A_WAIT: DecisionKind[] = ['explain', 'approve', 'reject', 'resume', 'resolve', 'skip', 'amend'];
const POLL_MS = 25;

export async function sendDecision<Kind extends DecisionKind>(
  link: Link,
  headline: Headline,
  kind: Kind,
  fields: DecisionFields<Kind>,
): Promise<DecisionResult> {
  const { id, nonce, wait } = headline;
  const requestId = randomUUID();
  if (kind === 'rollback' && headline.endedOutside) {
    return {
      outcome: 'refused',
      message: `${headline.reason} What it had done is not on record, so roll back by hand from its evidence.`,
      requestId,
    };
  }
  const answers = ANSWERS_A_WAIT.includes(kind) ? (fields.answers ?? wait?.id ?? 'nothing') : undefined;
  const payload = await signed(link.settings, { id, nonce }, kind, { ...fields, requestId, answers });
  await signal(link, id, kind, payload);

  for (let deadline = Date.now() + WORKER_PATIENCE_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    const { memo, open, hasActivity } = await readPublished(link, id);
    const receipt = memo?.receipts.find((each) => each.requestId === requestId);
    if (memo && receipt && receipt.accepted !== null) {
      const outcome = receipt.accepted ? 'accepted' : 'refused';
      return { outcome, message: receipt.message, requestId, guidance: guidanceFor(memo.headline) };
    }
    if (!open) {
      const state = memo?.headline.state ?? 'aborted';
      // The campaign may have noticed a merge, and ended, just before the resume that was meant to point at it.
      const outcome = kind === 'resume' && state === 'completed' ? 'accepted' : 'refused';
      return { outcome, message: `The campaign has ended: it is ${state}.`, requestId };
    }
    if (receipt && hasActivity) deadline = Date.now() + WORKER_PATIENCE_MS;
  }
  const message = `No worker answered in ${WORKER_PATIENCE_MS / 1000} s. The ${kind} is queued, and is ruled on when one does.`;
  return { outcome: 'queued', message, requestId };
}

async function signal(link: Link, id: string, kind: DecisionKind, payload: object): Promise<void> {
  const { workflow } = await link.client();
  try {
    if (kind !== 'rollback') return await workflow.getHandle(id).signal(kind, payload);
    // A rollback opens an ended campaign again.
    await workflow.signalWithStart<(input: CampaignInput) => Promise<void>, [object]>(CAMPAIGN_WORKFLOW, {
      workflowId: id,
      taskQueue: link.settings.taskQueue,
      args: [{ reopen: true }],
      signal: kind,
      signalArgs: [payload],
    });
  } catch (error) {
    if (!(error instanceof WorkflowNotFoundError)) throw asTfwaveError(error);
  }
}
