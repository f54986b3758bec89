import {
  ApplicationFailure,
  isGrpcServiceError,
  ServiceError,
  type WorkflowExecutionInfo,
  WorkflowFailedError,
  WorkflowNotFoundError,
} from '@temporalio/client';
import type { Progress } from '../activities/boundary.js';
import { checkId } from '../domain/campaign/id.js';
import { messageOf, TfwaveError } from '../domain/errors.js';
import { CAMPAIGN_WORKFLOW, type CampaignMemo } from '../workflows/messages.js';
import type { Link } from './link.js';

/** What Temporal knows of a campaign, with or without a worker. */
export interface Published {
  id: string;
  open: boolean;
  /** Absent until the contract is frozen. */
  memo: CampaignMemo | undefined;
  working: (Progress & { retrying?: string | undefined })[];
  /** A worker has taken up some step. */
  hasActivity: boolean;
  /** The workflow has yet to act on something, such as a queued decision, so the memo may be about to change. */
  hasNews: boolean;
}

export function memoOf({ memo, status }: Pick<WorkflowExecutionInfo, 'memo' | 'status'>): CampaignMemo | undefined {
  // The server takes an empty list for the removal of its key.
  const published = memo?.headline
    ? ({ explanations: [], receipts: [], ...memo } as unknown as CampaignMemo)
    : undefined;
  if (!published || status.name === 'RUNNING' || status.name === 'COMPLETED' || status.name === 'CONTINUED_AS_NEW')
    return published;
  const reason = `Its workflow was ended outside tfwave (${status.name.toLowerCase()}).`;
  const ended = {
    state: 'aborted',
    endedOutside: true,
    reason,
    waitingFor: null,
    wait: null,
    gate: null,
    branch: null,
  } as const;
  return { ...published, headline: { ...published.headline, ...ended } };
}

export async function readPublished(link: Link, id: string): Promise<Published> {
  const handle = (await link.client()).workflow.getHandle(checkId(id));
  const description = await handle.describe().catch((error: unknown) => {
    throw error instanceof WorkflowNotFoundError ? unknownCampaign(id) : asTfwaveError(error);
  });
  if (description.type !== CAMPAIGN_WORKFLOW) throw unknownCampaign(id);
  if (description.status.name === 'FAILED')
    await handle.result().catch((error: unknown) => Promise.reject(asTfwaveError(error)));

  const pending = description.raw.pendingActivities ?? [];
  return {
    id,
    open: description.status.name === 'RUNNING' || description.status.name === 'CONTINUED_AS_NEW',
    memo: memoOf(description),
    hasActivity: pending.some(({ lastStartedTime }) => lastStartedTime),
    hasNews: Boolean(description.raw.pendingWorkflowTask),
    working: pending.flatMap(({ heartbeatDetails, lastFailure, lastStartedTime }) => {
      const data = heartbeatDetails?.payloads?.[0]?.data;
      const progress = data?.length ? (JSON.parse(Buffer.from(data).toString()) as Progress | null) : null;
      return progress
        ? [{ ...progress, retrying: lastStartedTime ? undefined : (lastFailure?.message ?? undefined) }]
        : [];
    }),
  };
}

const unknownCampaign = (id: string) =>
  new TfwaveError('unknown-campaign', `There is no campaign ${id}.`, '`tfwave list` shows those that exist.');

/** Gives back the error that the worker raised, or names a server that has stopped answering. */
export function asTfwaveError(error: unknown): unknown {
  if (error instanceof WorkflowFailedError && error.cause instanceof ApplicationFailure) {
    const { type, message, details } = error.cause;
    return new TfwaveError(type ?? 'worker-fault', message, details?.join(' ') ?? "Read the worker's log.");
  }
  if (!(error instanceof ServiceError) && !isGrpcServiceError(error)) return error;
  const message = `Temporal did not serve the request: ${messageOf(error.cause ?? error)}`;
  return new TfwaveError('temporal-unreachable', message, 'Run `tfwave doctor`.', { cause: error });
}
