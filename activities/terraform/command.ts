import { open, readFile, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { execa } from 'execa';
import { MIB, requireSpace } from '../files/free-space.js';
import type { Invocation } from './apply-job.js';

export interface CommandResult {
  exitCode: number | undefined;
  stdout: string;
  stderr: string;
}

// The shell keeps the working copy's lock for as long as Terraform runs, without passing it on to providers, which
// can outlive a killed Terraform.
const HOLDING_THE_LOCK = ['-c', 'trap : INT; "$@" 3>&-', 'sh'];

/**
 * Runs a read-only command in a session of its own, with its output in files. If the worker dies, the command still
 * runs to its end and releases the state lock, where a broken pipe would leave that lock held.
 */
export async function runCommand(
  { binary, args, cwd, env }: Invocation,
  { scratch, lock, signal }: { scratch: string; lock: number; signal: AbortSignal },
): Promise<CommandResult> {
  const paths = [`${scratch}.out`, `${scratch}.err`] as const;
  const [out, err] = [await open(paths[0], 'w', 0o600), await open(paths[1], 'w', 0o600)];
  try {
    signal.throwIfAborted();
    // execa's types know only the descriptors of the standard streams.
    const stdio = ['ignore', out.fd, err.fd, lock] as unknown as ['ignore', 1, 2];
    const child = execa('/bin/sh', [...HOLDING_THE_LOCK, binary, ...args], {
      cwd,
      env,
      extendEnv: false,
      detached: true,
      stdio,
      reject: false,
    });
    // One SIGINT to the group is Terraform's graceful stop.
    const interrupt = () => signalGroup(child.pid, 'SIGINT');
    signal.addEventListener('abort', interrupt);
    const { exitCode } = await child;
    signal.removeEventListener('abort', interrupt);
    if (exitCode === undefined || exitCode > 128) signalGroup(child.pid, 'SIGKILL');
    signal.throwIfAborted();
    // Terraform ignores a failed write of its output, and output that is cut short would read as another answer.
    await requireSpace(dirname(scratch), MIB);
    return { exitCode, stdout: await readFile(paths[0], 'utf8'), stderr: await readFile(paths[1], 'utf8') };
  } finally {
    await Promise.all([out.close(), err.close(), ...paths.map((path) => rm(path, { force: true }))]);
  }
}

export function signalGroup(pid: number | undefined, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(-pid, signal);
  } catch {
    // The group has ended already.
  }
}
