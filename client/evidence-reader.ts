import { randomUUID } from 'node:crypto';
import { TimeoutFailure, WorkflowFailedError } from '@temporalio/client';
import { EvidenceStore } from '../activities/evidence/store.js';
import { readView, type ViewPage, type ViewPageRequest, type ViewRequest } from '../activities/evidence/view-pages.js';
import type { View, ViewName } from '../activities/evidence/views.js';
import { TfwaveError } from '../domain/errors.js';
import { READ_VIEW_WORKFLOW } from '../workflows/messages.js';
import { type Link, WORKER_PATIENCE_MS } from './link.js';
import { asTfwaveError } from './published.js';

/** Reads redacted evidence: from disk where this machine holds it, and otherwise through the worker. */
export async function readEvidence<Name extends ViewName>(
  link: Link,
  request: ViewRequest<Name>,
  patienceMs = WORKER_PATIENCE_MS,
): Promise<View<Name>> {
  const { home } = link.settings;
  if (new EvidenceStore(home, request.campaign.id).has(request.campaign.frozen)) return readView(home, request);
  let json = '';
  for (let offset: number | undefined = 0; offset !== undefined; ) {
    const page: ViewPage = await askWorker(link, { ...request, offset }, patienceMs);
    json += page.json;
    offset = page.next;
  }
  return JSON.parse(json) as View<Name>;
}

async function askWorker(link: Link, request: ViewPageRequest, patienceMs: number): Promise<ViewPage> {
  const client = await link.client();
  try {
    return await client.workflow.execute<(request: ViewPageRequest) => Promise<ViewPage>>(READ_VIEW_WORKFLOW, {
      workflowId: `tfwave-view/${randomUUID()}`,
      taskQueue: link.settings.taskQueue,
      args: [request],
      workflowExecutionTimeout: patienceMs,
    });
  } catch (error) {
    if (!(error instanceof WorkflowFailedError && error.cause instanceof TimeoutFailure)) throw asTfwaveError(error);
    throw new TfwaveError(
      'no-worker',
      'The evidence is on the worker, and no worker answered.',
      'Start it with `tfwave worker`.',
    );
  }
}
