import { execa } from 'execa';
import { TfwaveError } from '../../domain/errors.js';
import { requireNotKilled } from '../killed.js';

/** A hook that starts tfwave leaves these set, and they would point git at another repository or index. */
const UNSET = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined, GIT_PREFIX: undefined };

interface GitOptions {
  input?: string;
  env?: Record<string, string>;
  timeout?: number;
  signal?: AbortSignal | undefined;
}

export async function runGit(repository: string, args: string[], { input, env, timeout = 0, signal }: GitOptions = {}) {
  const result = await execa('git', ['--no-optional-locks', '-C', repository, ...args], {
    env: { ...UNSET, GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C', ...env },
    input: input ?? '',
    encoding: 'buffer',
    stripFinalNewline: false,
    maxBuffer: 2 ** 30,
    reject: false,
    timeout,
    ...(signal && { cancelSignal: signal }),
  });
  if (result.code === 'ENOENT') throw new TfwaveError('missing-binary', 'git is not on PATH.', 'Install git.');
  if (!result.timedOut) requireNotKilled('git', result);
  return {
    exitCode: result.exitCode,
    stdout: Buffer.from(result.stdout),
    stderr: Buffer.from(result.stderr).toString(),
  };
}

export async function gitBytes(repository: string, args: string[], options?: GitOptions): Promise<Buffer> {
  const { exitCode, stdout, stderr } = await runGit(repository, args, options);
  if (exitCode === 0) return stdout;
  const command = args.find((arg) => !arg.startsWith('-'));
  throw new TfwaveError(
    'git-failed',
    `git ${command} failed in ${repository}: ${stderr.trim()}`,
    'Mend that, then try again.',
  );
}

export const git = async (repository: string, args: string[], options?: GitOptions): Promise<string> =>
  (await gitBytes(repository, args, options)).toString().replace(/\n$/, '');

/** For commands given `-z`. */
export const gitList = async (repository: string, args: string[], options?: GitOptions): Promise<string[]> =>
  (await git(repository, args, options)).split('\0').filter(Boolean);

/** For questions to which git answers "no" by failing. */
export async function askGit(repository: string, args: string[]): Promise<string | undefined> {
  const { exitCode, stdout } = await runGit(repository, args);
  return exitCode === 0 ? stdout.toString().replace(/\n$/, '') : undefined;
}
