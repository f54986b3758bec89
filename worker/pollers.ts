import type { Client } from '@temporalio/client';

const WORKFLOW_QUEUE = 1;
/** The server lists a poller for minutes after its last poll, and one poll lasts up to a minute. */
const POLL_AGE_SECONDS = 75;
const DEADLINE_MS = 5000;

/** The workers that poll a task queue. One that is busy stops asking for activities, but not for workflow tasks. */
export async function pollersOf(client: Client, taskQueue: string): Promise<string[]> {
  const request = {
    namespace: client.options.namespace,
    taskQueue: { name: taskQueue },
    taskQueueType: WORKFLOW_QUEUE,
  };
  const { pollers } = await client.withDeadline(Date.now() + DEADLINE_MS, () =>
    client.workflowService.describeTaskQueue(request),
  );
  return pollers
    .filter((poller) => Date.now() / 1000 - Number(poller.lastAccessTime?.seconds) < POLL_AGE_SECONDS)
    .map((poller) => poller.identity ?? '');
}
