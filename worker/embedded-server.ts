import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf, TfwaveError } from '../domain/errors.js';
import { connectTo } from './connection.js';
import { markDatabaseInUse } from './database-file.js';
import { whenAborted } from './lifecycle.js';
import { endOfLog } from './log-file.js';
import { ensureSearchAttributes, keepFinishedCampaigns } from './namespace.js';
import { type ServerProcess, serverLogPath, startOrAdoptServer } from './server-process.js';
import type { Settings } from './settings.js';
import { embeddedTarget } from './target.js';

const START_TIMEOUT_MS = 60_000;
/** An adopted server may have been dying already, and a port may be taken between the look and the start. */
const FIRST_START_ATTEMPTS = 3;
const MAX_RESTART_DELAY_MS = 10_000;

/** The server, once it answers with its namespace prepared. It is started again if it ends before that. */
export async function untilServing(
  first: ServerProcess,
  settings: Settings,
  stop: AbortSignal,
): Promise<ServerProcess> {
  let server = first;
  for (let attempt = 1; !(await becomesReady(server, settings, stop)); attempt++) {
    if (attempt === FIRST_START_ATTEMPTS) throw await serverFailed(settings, 'ended as it started');
    server = await startOrAdoptServer(settings);
  }
  await markDatabaseInUse(settings.home);
  return server;
}

/** Restarts the server on its port whenever it ends, until `stop`. */
export async function keepServing(
  first: ServerProcess,
  settings: Settings,
  log: Logger,
  stop: AbortSignal,
): Promise<void> {
  const stopped = whenAborted(stop);
  let { ended } = first;
  let delay = 0;
  while (!stop.aborted) {
    const since = Date.now();
    await Promise.race([ended, stopped]);
    // A server that keeps dying, as on a full disk, is tried less and less often.
    delay = Date.now() - since > MAX_RESTART_DELAY_MS ? 0 : Math.min(delay * 2 + 100, MAX_RESTART_DELAY_MS);
    await sleep(delay, undefined, { signal: stop }).catch(() => {});
    if (stop.aborted) return;
    log.warn({ log: `${serverLogPath(settings.home)}.1` }, 'The embedded server ended; starting it again');
    try {
      ({ ended } = await startOrAdoptServer(settings, first.port));
    } catch (error) {
      log.error(`Cannot start the embedded server: ${messageOf(error)}`);
    }
  }
}

async function becomesReady({ port, ended }: ServerProcess, settings: Settings, stop: AbortSignal): Promise<boolean> {
  const deadline = Date.now() + START_TIMEOUT_MS;
  const gone = ended.then(() => 'gone' as const);
  for (;;) {
    stop.throwIfAborted();
    try {
      return (await Promise.race([gone, prepare(port)])) !== 'gone';
    } catch (error) {
      if (Date.now() > deadline) throw await serverFailed(settings, `is not ready (${messageOf(error)})`);
      await sleep(25);
    }
  }
}

async function prepare(port: number): Promise<void> {
  const connection = await connectTo(embeddedTarget(port));
  try {
    await ensureSearchAttributes(connection.client, connection.address);
    await keepFinishedCampaigns(connection.client);
  } finally {
    await connection.close();
  }
}

async function serverFailed({ home }: Settings, how: string): Promise<TfwaveError> {
  const log = serverLogPath(home);
  return new TfwaveError(
    'server-failed',
    `The embedded Temporal server ${how}: ${await endOfLog(log)}`,
    `Read ${log}, and run \`tfwave doctor\`.`,
  );
}
