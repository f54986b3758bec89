import { ApplicationFailure, CancelledFailure, Context } from '@temporalio/activity';
import { LRUCache } from 'lru-cache';
import { messageOf, TfwaveError } from '../domain/errors.js';
import { shortened } from '../domain/wording.js';
import { FREE_SOME_SPACE } from './files/free-space.js';

/** The wait after each fault of one step: two minutes in all. */
const BACKOFF_SECONDS = [2, 4, 8, 16, 30, 30, 30];
/** A fault that tfwave does not know gets less patience than a held lock. */
const RETRIES_WHEN_UNEXPECTED = 2;
const HEARTBEAT_MS = 1000;
const LONGEST_MESSAGE = 4000;

/** What a client sees of a running activity. */
export interface Progress {
  stack: string;
  step: string;
}

const progressOf = new WeakMap<Context, Progress>();

export function reportProgress(progress: Progress): void {
  const context = Context.current();
  progressOf.set(context, progress);
  context.heartbeat(progress);
  context.log.debug(progress.step, { campaign: context.info.workflowExecution?.workflowId, stack: progress.stack });
}

export const cancellation = (): AbortSignal => Context.current().cancellationSignal;

/** Temporal's own count of attempts includes each loss of a worker, which says nothing about the step. */
const faultsOfStep = new LRUCache<string, number>({ max: 10_000 });

/** Has Temporal run the activity again after a backoff, unless that has been tried for long enough. */
export function retryIfPatient(message: string, mostRetries = BACKOFF_SECONDS.length): void {
  const { workflowExecution, activityId } = Context.current().info;
  // Retries for a held lock do not use up the few that an unexpected fault gets.
  const step = `${workflowExecution?.runId} ${activityId} ${mostRetries}`;
  const faults = faultsOfStep.get(step) ?? 0;
  faultsOfStep.set(step, faults + 1);
  const seconds = BACKOFF_SECONDS.slice(0, mostRetries)[faults];
  if (seconds) throw ApplicationFailure.create({ message, type: 'passing-fault', nextRetryDelay: seconds * 1000 });
}

/** Keeps the activity's heartbeat going, and turns its errors into failures that end in a pause, not a loop. */
export function supervised<Input, Output>(activity: (input: Input) => Promise<Output>) {
  return async (input: Input): Promise<Output> => {
    const context = Context.current();
    const beat = setInterval(() => context.info.isLocal || context.heartbeat(progressOf.get(context)), HEARTBEAT_MS);
    try {
      return await activity(input);
    } catch (error) {
      if (context.cancellationSignal.aborted) throw new CancelledFailure('Cancelled');
      if (error instanceof ApplicationFailure) throw error;
      const message = shortened(messageOf(error), LONGEST_MESSAGE);
      if (error instanceof TfwaveError) throw ApplicationFailure.nonRetryable(message, error.code, error.next);
      context.log.error(message, { stack: error instanceof Error ? error.stack : undefined });
      const failed = `The worker failed: ${message}.`;
      retryIfPatient(failed, RETRIES_WHEN_UNEXPECTED);
      const next = message.includes('ENOSPC') ? FREE_SOME_SPACE : 'Mend that on the worker, then try again.';
      throw ApplicationFailure.nonRetryable(failed, 'worker-fault', next);
    } finally {
      clearInterval(beat);
    }
  };
}
