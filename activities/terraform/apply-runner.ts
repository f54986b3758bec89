// Runs one command that must happen at most once, and records how it ended. It outlives the worker that starts it.
// Its output is the job's log, and with it the job's lock, which lasts while either this or the command lives.
import { spawn } from 'node:child_process';
import { fsyncSync, openSync, rmSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';
import type { JobRecord } from './apply-job.js';
import { rescueErroredState } from './errored-state.js';

/** Every record is this long, so that writing the last one needs no free space. */
const RECORD_LENGTH = 256;

// A stop that is sent to every process lets Terraform end gracefully. Someone must be left to record it.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});

const [recordPath = '', binary = '', ...args] = process.argv.slice(2);
const job = dirname(recordPath);
const descriptor = openSync(recordPath, 'wx', 0o600);

function record(facts: JobRecord): void {
  writeSync(descriptor, JSON.stringify(facts).padEnd(RECORD_LENGTH), 0);
  fsyncSync(descriptor);
}

try {
  record({});
  // A power cut must not take the record's name with it, or the job would look as if it had never started.
  for (const folder of [job, dirname(job), dirname(dirname(job))]) fsyncSync(openSync(folder, 'r'));
} catch (error) {
  rmSync(recordPath);
  throw error;
}

const child = spawn(binary, args, { stdio: 'inherit' });
record({ pid: child.pid });
// Nothing ran, so there is no outcome to doubt.
child.on('error', (error) => {
  rmSync(recordPath);
  throw error;
});
child.on('exit', (code, signal) => {
  record({ exit: { code, signal }, endedAt: Date.now() });
  // A killed Terraform leaves its providers running. A shell script around it reports the signal as a code.
  if (code === null || code > 128) process.kill(-process.pid, 'SIGKILL');
  rescueErroredState('.', job);
});
