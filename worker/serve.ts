import type { FileHandle } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { TfwaveError } from '../domain/errors.js';
import { type Lifecycle, type Running, whenAborted } from './lifecycle.js';
import { announce, claim, holderOf, stopHolder } from './process-lock.js';
import { type ServerProcess, startOrAdoptServer } from './server-process.js';
import { ensureHome, type Settings } from './settings.js';
import { embeddedTarget } from './target.js';
import { trustOf } from './trust.js';

/** A killed process keeps its lock for a moment, while the kernel frees its memory. */
const DYING_MS = 1000;
/** Longer than a worker allows itself to stop. */
const UP_PATIENCE_MS = 45_000;
/** Whatever the server has acknowledged is on disk, so killing it loses nothing. */
const SERVER_PATIENCE_MS = 3000;

/** Runs the embedded server and a worker until `stop`. */
export async function serve(settings: Settings, lifecycle: Lifecycle): Promise<void> {
  trustOf(settings, { embedded: true });
  await ensureHome(settings);
  const lock = await claimUp(settings.home);
  // On a full disk the others only learn of the stop later.
  void whenAborted(lifecycle.stop).then(() => announce(lock, { state: 'stopping' }).catch(() => {}));
  try {
    await work(await startOrAdoptServer(settings), lock, settings, lifecycle);
  } catch (error) {
    if (error !== lifecycle.stop.reason) throw error;
  } finally {
    await stopHolder(settings.home, 'server', SERVER_PATIENCE_MS);
    await lock.close();
  }
}

/** Stops `up`, or the server that a killed one left. False when neither was running. */
export async function stopServing({ home }: Settings): Promise<boolean> {
  const up = await stopHolder(home, 'up', UP_PATIENCE_MS);
  if (await holderOf(home, 'up')) return up;
  return (await stopHolder(home, 'server', SERVER_PATIENCE_MS)) || up;
}

async function work(starting: ServerProcess, lock: FileHandle, settings: Settings, { stop, onReady }: Lifecycle) {
  // These take as long to load as the server takes to start, so they load meanwhile.
  const [{ untilServing, keepServing }, { runWorker }, { createLog }] = await Promise.all([
    import('./embedded-server.js'),
    import('./run-worker.js'),
    import('./log.js'),
  ]);
  const log = createLog(settings);
  const server = await untilServing(starting, settings, stop);
  const announceReady = (running: Running) => {
    if (stop.aborted) return;
    void announce(lock, { state: 'ready', port: server.port }).then(() => onReady(running));
  };
  // The server is kept alive while the worker stops, so that cancelled steps can be reported.
  const workerStopped = new AbortController();
  const serving = keepServing(server, settings, log, workerStopped.signal);
  try {
    await runWorker(settings, embeddedTarget(server.port), log, { stop, onReady: announceReady });
  } finally {
    workerStopped.abort();
    await serving;
  }
}

async function claimUp(home: string): Promise<FileHandle> {
  const since = Date.now();
  for (;;) {
    const lock = await claim(home, 'up', { pid: process.pid, state: 'starting' });
    if (lock) return lock;
    const other = await holderOf(home, 'up');
    if (other && Date.now() - since > (other.state === 'stopping' ? UP_PATIENCE_MS : DYING_MS)) {
      throw new TfwaveError(
        'already-running',
        `tfwave is already running for ${home}, as process ${other.pid}.`,
        'Use that one, or stop it with `tfwave down`.',
      );
    }
    await sleep(25);
  }
}
