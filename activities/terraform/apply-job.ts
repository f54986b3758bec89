import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Exit } from '../../domain/terraform/apply-outcome.js';
import { readable, readStream, type StreamEvent } from '../../domain/terraform/output.js';
import type { EvidenceStore } from '../evidence/store.js';
import { withFileLock } from '../files/file-lock.js';
import { readIfThere } from '../files/read-if-there.js';

export interface JobRecord {
  pid?: number | undefined;
  exit?: Exit;
  endedAt?: number;
}

export interface Invocation {
  binary: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

const RUNNER = fileURLToPath(new URL('apply-runner.js', import.meta.url));

/** A job is named by the survey whose plan it applies, so a plan has one job at most. */
export const jobFolder = (store: EvidenceStore, survey: string): string => join(store.folder, 'applies', survey);

const logOf = (folder: string) => join(folder, 'output.log');

const eventsIn = async (folder: string) => readStream((await readIfThere(logOf(folder))) ?? '');

/** The log is the lock. Terraform holds it as its output, even if its runner is killed, and its providers never do. */
async function withJob<T>(folder: string, work: (log: number) => Promise<T>, signal: AbortSignal): Promise<T> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return withFileLock(logOf(folder), work, signal);
}

/** Starts the job in a session of its own, logging to a file, unless it has ever been started. */
export const startJob = (folder: string, { binary, args, cwd, env }: Invocation, signal: AbortSignal): Promise<void> =>
  withJob(
    folder,
    async (log) => {
      const record = join(folder, 'record.json');
      if (existsSync(record)) return;
      // Not execa, which would tie the child to this process.
      const runner = spawn(process.execPath, [RUNNER, record, binary, ...args], {
        cwd,
        env,
        detached: true,
        stdio: ['ignore', log, log],
      });
      await once(runner, 'spawn');
      runner.unref();
    },
    signal,
  );

/** Waits for the job to end, whoever started it. Undefined means that it never started. Cancelling leaves it running. */
export const endOfJob = (
  folder: string,
  signal: AbortSignal,
): Promise<(JobRecord & { events: StreamEvent[] }) | undefined> =>
  withJob(
    folder,
    async () => {
      const record = await readIfThere(join(folder, 'record.json'));
      if (record === undefined) return undefined;
      return { ...(JSON.parse(record.trim() || '{}') as JobRecord), events: await eventsIn(folder) };
    },
    signal,
  );

/** Only Terraform's own progress lines: the others may hold a secret that is not yet known as one. */
export async function progressOfJob(store: EvidenceStore, survey: string): Promise<string> {
  const events = await eventsIn(jobFolder(store, survey));
  return readable(events.filter(({ type }) => type?.startsWith('apply_')));
}
