import { existsSync } from 'node:fs';
import { chmod, mkdir } from 'node:fs/promises';
import { availableParallelism, totalmem } from 'node:os';
import { join, resolve } from 'node:path';
import { expandHome, xdgFolder } from '../activities/files/user-folders.js';
import { messageOf, TfwaveError } from '../domain/errors.js';

export interface Settings {
  home: string;
  taskQueue: string;
  /** How many Terraform commands one worker runs at once. */
  parallel: number;
  allowedSigners?: string;
  repositories?: string[];
  env: NodeJS.ProcessEnv;
}

const MAX_PARALLEL = 256;
/** A plan with a large provider, such as aws, peaks near this. */
const BYTES_PER_COMMAND = 1.5 * 2 ** 30;

export function readSettings(env: NodeJS.ProcessEnv = process.env): Settings {
  const absolute = (path: string) => resolve(expandHome(path, env));
  const home = env.TFWAVE_HOME ? absolute(env.TFWAVE_HOME) : xdgFolder('data', env);
  const repositories = (env.TFWAVE_REPOSITORIES ?? '')
    .split(/[,\n]/)
    .map((entry) => entry.trim())
    .filter(Boolean);
  return {
    home,
    taskQueue: env.TFWAVE_TASK_QUEUE || 'tfwave',
    parallel: env.TFWAVE_PARALLEL ? parseParallel(env.TFWAVE_PARALLEL) : fittingParallel(),
    allowedSigners: env.TFWAVE_ALLOWED_SIGNERS
      ? absolute(env.TFWAVE_ALLOWED_SIGNERS)
      : [defaultSignersPath(home)].find(existsSync),
    repositories: repositories.length > 0 ? repositories.map((entry) => expandHome(entry, env)) : undefined,
    env,
  };
}

export const defaultSignersPath = (home: string): string => join(home, 'allowed_signers');

/** The home holds plans and state backups, so only its owner may enter it. */
export async function ensureHome({ home }: Pick<Settings, 'home'>): Promise<void> {
  try {
    await mkdir(home, { recursive: true, mode: 0o700 });
    await chmod(home, 0o700);
  } catch (cause) {
    throw new TfwaveError(
      'home-unusable',
      `Cannot use ${home} as tfwave's home: ${messageOf(cause)}`,
      'Set TFWAVE_HOME to a folder that you own.',
      { cause },
    );
  }
}

function parseParallel(text: string): number {
  const parallel = Number(text);
  if (Number.isInteger(parallel) && parallel >= 1 && parallel <= MAX_PARALLEL) return parallel;
  throw new TfwaveError(
    'bad-setting',
    `TFWAVE_PARALLEL is ${JSON.stringify(text)}, not a whole number from 1 to ${MAX_PARALLEL}.`,
    'Correct it, or unset it to fit this machine.',
  );
}

/** One more than the cores, because a command spends part of its time waiting for an API. */
function fittingParallel(): number {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return Math.max(1, Math.min(availableParallelism() + 1, Math.floor(memory / BYTES_PER_COMMAND), MAX_PARALLEL));
}
