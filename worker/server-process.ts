import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type FileHandle, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findProgram } from '../activities/toolchain/find-program.js';
import { installAdvice } from '../activities/toolchain/tools.js';
import { TfwaveError } from '../domain/errors.js';
import { DATABASE, prepareDatabase } from './database-file.js';
import { freePort, isPortFree } from './free-port.js';
import { openLog } from './log-file.js';
import { claim, holderOf } from './process-lock.js';
import type { Settings } from './settings.js';

export interface ServerProcess {
  port: number;
  ended: Promise<unknown>;
}

const ORPHAN_POLL_MS = 200;

/** The defaults protect a shared cluster. Here they only add delay between a workflow's steps. */
const DYNAMIC_CONFIG = {
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  'history.transferProcessorMaxPollRPS': 1000,
  'history.visibilityProcessorMaxPollRPS': 200,
  'system.enableActivityEagerExecution': true,
};

/** The server records its own pid in the lock that it inherits, so it can be found even if its parent dies at once. */
const RECORD_PID_THEN_RUN = String.raw`printf '{"pid":%d}\n' $$ >&3 && exec "$@"`;

export const serverLogPath = (home: string): string => join(home, 'server.log');

/** Starts the server, or adopts the one that a killed `up` left running. `port` is for a restart under a live worker. */
export async function startOrAdoptServer(settings: Settings, port?: number): Promise<ServerProcess> {
  const { home } = settings;
  for (;;) {
    const orphan = await holderOf(home, 'server');
    if (orphan?.port) return { port: orphan.port, ended: lockReleased(home) };
    const started = await start(settings, port ?? (await choosePort(home)));
    if (started) return started;
    await sleep(ORPHAN_POLL_MS);
  }
}

async function start({ home, env }: Settings, port: number): Promise<ServerProcess | undefined> {
  const temporal = findProgram('temporal', env);
  if (!temporal) {
    throw new TfwaveError(
      'tool-missing',
      'temporal is not on PATH, and the embedded server needs it.',
      installAdvice('temporal'),
    );
  }
  // Temporal itself lets a second server open the same file.
  const lock = await claim(home, 'server', { port });
  if (!lock) return undefined;
  let log: FileHandle | undefined;
  try {
    await prepareDatabase(home);
    log = await openLog(serverLogPath(home));
    const server = spawn('/bin/sh', ['-c', RECORD_PID_THEN_RUN, 'sh', temporal, ...serverArguments(port)], {
      cwd: home,
      // It needs no credentials, and TEMPORAL_* variables would configure it.
      env: { PATH: env.PATH, HOME: env.HOME, TMPDIR: env.TMPDIR },
      stdio: ['ignore', log.fd, log.fd, lock.fd],
    });
    return { port, ended: once(server, 'exit').catch(() => {}) };
  } finally {
    await Promise.all([lock.close(), log?.close()]);
  }
}

const serverArguments = (port: number) => [
  'server',
  'start-dev',
  '--headless',
  '--ip=127.0.0.1',
  `--port=${port}`,
  '--log-level=error',
  `--db-filename=${DATABASE}`,
  '--sqlite-pragma=journal_mode=WAL',
  ...Object.entries(DYNAMIC_CONFIG).map(([key, value]) => `--dynamic-config-value=${key}=${value}`),
];

/** The same port as last time when it is free, so that a waiting client finds the server again. */
async function choosePort(home: string): Promise<number> {
  const path = join(home, 'port');
  const last = Number(await readFile(path, 'utf8').catch(() => ''));
  if (Number.isInteger(last) && last > 0 && last < 2 ** 16 && (await isPortFree(last))) return last;
  const port = await freePort();
  await writeFile(path, `${port}\n`, { mode: 0o600 });
  return port;
}

async function lockReleased(home: string): Promise<void> {
  while (await holderOf(home, 'server')) await sleep(ORPHAN_POLL_MS);
}
