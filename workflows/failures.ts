import { ActivityFailure, ApplicationFailure } from '@temporalio/workflow';

/** The failure that an activity gave up with. Anything else is a fault of the workflow, and is thrown on. */
export function activityFailure(error: unknown): ApplicationFailure {
  const failure = error instanceof ActivityFailure ? error.cause : error;
  if (failure instanceof ApplicationFailure) return failure;
  throw error;
}

export const describeFailure = ({ message, details }: ApplicationFailure): string =>
  [message, ...(details ?? [])].join(' ');
