// Runs one command that must happen at most once, and records how it ended. It outlives the worker that starts it,
// and holds the job's lock, inherited as descriptor 3, for as long as it lives.
import { spawn } from 'node:child_process';
import { existsSync, fsyncSync, openSync, renameSync, writeSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ERRORED_STATE } from '../../domain/terraform/files.js';
import type { JobRecord } from './apply-job.js';

/** Every record is this long, so that writing the last one needs no free space. */
const RECORD_LENGTH = 256;

const [recordPath = '', binary = '', ...args] = process.argv.slice(2);
const descriptor = openSync(recordPath, 'wx', 0o600);

function record(job: JobRecord): void {
  writeSync(descriptor, JSON.stringify(job).padEnd(RECORD_LENGTH), 0);
  fsyncSync(descriptor);
}

// A stop that is sent to every process lets Terraform end gracefully. Someone must be left to record it.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});

record({});
const child = spawn(binary, args, { stdio: 'inherit' });
record({ pid: child.pid });
child.on('error', () => record({ exit: { code: 127, signal: null } }));
child.on('exit', (code, signal) => {
  // The only record of what was done, if the backend could not be written. A working copy is no place for it.
  if (existsSync(ERRORED_STATE)) renameSync(ERRORED_STATE, join(dirname(recordPath), ERRORED_STATE));
  record({ exit: { code, signal }, endedAt: Date.now() });
  // A killed Terraform leaves its providers running.
  if (signal) process.kill(-process.pid, 'SIGKILL');
});
