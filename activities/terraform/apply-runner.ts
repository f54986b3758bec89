// Runs one command that must happen at most once, and records how it ended. It outlives the worker that starts it,
// and holds the job's lock, inherited as descriptor 3, for as long as it lives.
import { spawn } from 'node:child_process';
import { fsyncSync, openSync, writeSync } from 'node:fs';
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
  record({ exit: { code, signal } });
  // A killed Terraform leaves its providers running.
  if (signal) process.kill(-process.pid, 'SIGKILL');
});
