import { ActivityCancellationType, proxyActivities, proxyLocalActivities } from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';

/** How soon a dead worker is noticed. A false alarm is harmless: every activity can be run again. */
const WORKER_SILENCE = '10s';
/** Above any real plan or apply. The heartbeat, not this, detects trouble. */
const LONGEST_COMMAND = '7d';
/** A merge waits for a person. */
const LONGEST_MERGE = '365d';
const LONGEST_FILE_WRITE = '1m';

// Activities back off from a fault, and give up, by themselves. The loss of a worker is retried at once, however often.
const retry = { initialInterval: '500ms', backoffCoefficient: 1 } as const;
// These wait out a full disk.
const untilItWorks = { initialInterval: '1s', maximumInterval: '30s' } as const;

export const {
  freeze,
  freezeAmendment,
  surveyStack,
  reviewCampaign,
  clearApply,
  applyStack,
  planAgain,
  runChecks,
  openBranch,
  dropBranches,
  beginRollback,
} = proxyActivities<Activities>({
  startToCloseTimeout: LONGEST_COMMAND,
  heartbeatTimeout: WORKER_SILENCE,
  // A cancelled plan holds its state lock until Terraform has stopped.
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  retry,
});

export const { awaitMerge } = proxyActivities<Activities>({
  startToCloseTimeout: LONGEST_MERGE,
  heartbeatTimeout: WORKER_SILENCE,
  cancellationType: ActivityCancellationType.TRY_CANCEL,
  retry,
});

export const { identify, record, closeCampaign, discardCampaign, loadEndedCampaign, readViewPage } =
  proxyLocalActivities<Activities>({ startToCloseTimeout: LONGEST_FILE_WRITE, retry: untilItWorks });
