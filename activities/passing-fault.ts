import { setTimeout as sleep } from 'node:timers/promises';
import { log } from '@temporalio/activity';
import { TfwaveError } from '../domain/errors.js';
import { cancellation } from './boundary.js';

/** A fault of the network or of a server, which is likely to end by itself. */
export class PassingFault extends TfwaveError {
  constructor(
    code: string,
    message: string,
    /** How long the server asked to be left alone. */
    readonly waitMs = 0,
  ) {
    super(code, message, 'Try again once the worker can reach it.');
  }
}

const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 60_000;

/** Runs `work` again after each passing fault, with a backoff, for as long as `patienceMs` allows. */
export async function outlasting<T>(patienceMs: number, work: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + patienceMs;
  for (let backoff = FIRST_WAIT_MS; ; backoff = Math.min(backoff * 2, LONGEST_WAIT_MS)) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof PassingFault)) throw error;
      const waitMs = Math.max(backoff, error.waitMs);
      if (Date.now() + waitMs > deadline) throw error;
      log.warn(error.message, { waitMs });
      await sleep(waitMs, undefined, { signal: cancellation() });
    }
  }
}
