/**
 * A program that a signal ended, such as the Ctrl-C meant for the worker, has given no answer. Its failure must not be
 * read as a "no" or as a fault of the input, so this is a plain error, after which the step runs again.
 */
export function requireNotKilled(program: string, { signal }: { signal?: string | undefined }): void {
  if (signal) throw new Error(`${program} was killed by ${signal}`);
}
