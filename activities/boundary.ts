import { ApplicationFailure, CancelledFailure, Context } from '@temporalio/activity';
import { messageOf, TfwaveError } from '../domain/errors.js';
import { shortened } from '../domain/wording.js';

/** With the workflow's backoff, about two minutes. */
const MOST_ATTEMPTS = 8;
/** A fault that tfwave does not know gets less patience than a held lock. */
const MOST_ATTEMPTS_WHEN_UNEXPECTED = 3;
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

/** Has Temporal run the activity again after a backoff, unless that has been tried for long enough. */
export function retryIfPatient(reason: string): void {
  if (Context.current().info.attempt < MOST_ATTEMPTS) throw ApplicationFailure.retryable(reason, 'passing-fault');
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
      throw ApplicationFailure.create({
        message: `The worker failed: ${message}.`,
        type: 'worker-fault',
        details: ['Mend that on the worker, then try again.'],
        nonRetryable: context.info.attempt >= MOST_ATTEMPTS_WHEN_UNEXPECTED,
      });
    } finally {
      clearInterval(beat);
    }
  };
}
