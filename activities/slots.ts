import { AsyncResource } from 'node:async_hooks';
import { cancellation } from './boundary.js';
import type { Host } from './host.js';

/** Waits for one of the machine's slots. An activity that is cancelled while it waits ends at once. */
export function inSlot<T>(host: Host, work: () => Promise<T>): Promise<T> {
  const signal = cancellation();
  const inContext = AsyncResource.bind(work);
  return new Promise((resolve, reject) => {
    const leave = () => reject(signal.reason);
    signal.addEventListener('abort', leave);
    void host.slot(async () => {
      signal.removeEventListener('abort', leave);
      if (signal.aborted) leave();
      else await inContext().then(resolve, reject);
    });
  });
}
