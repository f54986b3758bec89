import { open, readFile, rm } from 'node:fs/promises';
import { execa } from 'execa';
import { messageOf } from '../../domain/errors.js';
import type { CheckResult } from '../evidence/dossier.js';
import { signalGroup } from '../terraform/command.js';

export interface Probe extends Pick<CheckResult, 'outcome' | 'detail'> {
  output: string;
}

interface Limits {
  timeoutMs: number;
  signal: AbortSignal;
}

const LONGEST_OUTPUT = 2 ** 20;

/** Exit 0 passes and 1 fails. Anything else proves nothing either way. */
export async function probeByCommand(
  [command = '', ...args]: string[],
  { cwd, env, scratch, timeoutMs, signal }: Limits & { cwd: string; env: NodeJS.ProcessEnv; scratch: string },
): Promise<Probe> {
  const log = await open(scratch, 'w', 0o600);
  const stop = AbortSignal.any([signal, AbortSignal.timeout(timeoutMs)]);
  try {
    // A file, not a pipe, which a child left in the background would hold open.
    const stdio = ['ignore', log.fd, log.fd] as unknown as ['ignore', 1, 2];
    const child = execa(command, args, { cwd, env, extendEnv: false, detached: true, stdio, reject: false });
    const kill = () => signalGroup(child.pid, 'SIGKILL');
    stop.addEventListener('abort', kill);
    const { exitCode, code, signal: killedBy } = await child;
    stop.removeEventListener('abort', kill);
    signal.throwIfAborted();
    const output =
      (await log.stat()).size > LONGEST_OUTPUT ? '(over 1 MiB of output, not kept)' : await readFile(scratch, 'utf8');
    if (exitCode === 0 || exitCode === 1)
      return { outcome: exitCode === 0 ? 'passed' : 'failed', detail: `exit ${exitCode}`, output };
    const detail = stop.aborted
      ? 'timed out'
      : exitCode === undefined
        ? (killedBy ?? `cannot run ${command}: ${code}`)
        : `exit ${exitCode}`;
    return { outcome: 'inconclusive', detail, output };
  } finally {
    await log.close();
    await rm(scratch, { force: true });
  }
}

/** A redirect is not followed: a login page that answers 200 says nothing of the service behind it. */
export async function probeByHttp(url: string, { timeoutMs, signal }: Limits): Promise<Probe> {
  try {
    const response = await fetch(url, {
      redirect: 'manual',
      signal: AbortSignal.any([signal, AbortSignal.timeout(timeoutMs)]),
    });
    await response.body?.cancel();
    const outcome = response.ok ? 'passed' : response.status < 400 ? 'inconclusive' : 'failed';
    return { outcome, detail: `HTTP ${response.status}`, output: '' };
  } catch (error) {
    signal.throwIfAborted();
    return {
      outcome: 'inconclusive',
      detail: messageOf(error instanceof Error && error.cause ? error.cause : error),
      output: '',
    };
  }
}
