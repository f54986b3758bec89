import type { StackProgress } from '../domain/campaign/state.js';
import type { Run } from './run.js';

/**
 * Runs `work` on up to `width` stacks at a time. After an error, an interruption or a `stop`, no more start; those
 * that are running always finish, so nothing is in flight when this returns.
 */
export async function forEachStack(
  run: Run,
  stacks: StackProgress[],
  width: number,
  work: (stack: StackProgress) => Promise<'stop' | void>,
): Promise<'stop' | void> {
  const queue = stacks.values();
  const errors: unknown[] = [];
  let stopped = false;
  const lane = async () => {
    for (const stack of queue) {
      if (stopped || run.mustStop) return;
      const result = await work(stack).catch((error: unknown) => {
        errors.push(error);
        return 'stop';
      });
      stopped ||= result === 'stop';
      run.publish();
    }
  };
  await Promise.all(Array.from({ length: Math.min(width, stacks.length) }, lane));
  if (errors.length > 0) throw errors[0];
  run.checkpoint();
  return stopped ? 'stop' : undefined;
}
