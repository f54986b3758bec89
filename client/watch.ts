import { setTimeout as sleep } from 'node:timers/promises';
import { TfwaveError } from '../domain/errors.js';
import type { Link } from './link.js';
import { startWorker } from './next-steps.js';
import { readPublished } from './published.js';
import type { CampaignStatus, StatusReader } from './status.js';

export interface WaitOptions {
  /** Sees every status on the way, the last too. */
  onChange?: (status: CampaignStatus) => void;
  /** Hears once of each outage that the wait sits through, and then of its end. */
  onOutage?: (message: string) => void;
  signal?: AbortSignal;
}

const WATCH_MS = 100;
const RETRY_MS = 500;
/** Long enough for a deployment of the server or a reboot. */
const OUTAGE_PATIENCE_MS = 15 * 60_000;
/** A server that was never seen may be starting, but is more likely the wrong one. */
const FIRST_CONTACT_PATIENCE_MS = 10_000;
/** A task that was meant for a dead worker takes some seconds to reach its successor. */
const NEWS_PATIENCE_MS = 20_000;

const isOutage = (error: unknown): error is TfwaveError =>
  error instanceof TfwaveError && (error.code === 'not-running' || error.code === 'temporal-unreachable');

/** Returns when the campaign needs a person or has ended; undefined if it ended before it was frozen. */
export async function watch(
  link: Link,
  statuses: StatusReader,
  id: string,
  { onChange, onOutage, signal }: WaitOptions,
): Promise<CampaignStatus | undefined> {
  let last = '';
  let downSince: number | undefined;
  let newsSince: number | undefined;
  let patience = FIRST_CONTACT_PATIENCE_MS;
  for (; ; await sleep(downSince ? RETRY_MS : WATCH_MS, undefined, { signal })) {
    try {
      const { memo, working, open, hasNews } = await readPublished(link, id);
      if (downSince) onOutage?.('Temporal answers again.');
      [downSince, patience] = [undefined, OUTAGE_PATIENCE_MS];
      if (!memo && !open) return undefined;
      const noWorker = await statuses.missingWorker();
      // A queued decision may be about to answer the wait that the memo still shows.
      newsSince = hasNews && !noWorker && memo?.headline.state === 'waiting' ? (newsSince ?? Date.now()) : undefined;
      if (newsSince && Date.now() - newsSince < NEWS_PATIENCE_MS) continue;
      const seen = JSON.stringify([memo?.headline, memo?.rows, working, noWorker]);
      if (seen === last) continue;
      if (memo) {
        const status = await statuses.statusOf(memo, working);
        onChange?.(status);
        if (status.state !== 'running') return status;
      } else if (noWorker) {
        onOutage?.(`${id} is queued, and no worker is there to take it. Next: ${startWorker(noWorker).command}`);
      }
      last = seen;
    } catch (error) {
      if (!isOutage(error) || Date.now() - (downSince ?? Date.now()) > patience) throw error;
      if (!downSince) onOutage?.(`${error.message}\nStill trying. If it does not come back: ${error.next}`);
      downSince ??= Date.now();
      // The embedded server may come back on another port.
      await link.close();
    }
  }
}
