import { hostname, userInfo } from 'node:os';
import { execa } from 'execa';
import { expandHome } from '../files/user-folders.js';

export interface Identity {
  name: string;
  key?: string;
}

/** Who runs this command, and their SSH key. Someone who signs commits with SSH needs no settings. */
export async function whoAmI(env: NodeJS.ProcessEnv, cwd: string): Promise<Identity> {
  const git = await gitSettings(env, cwd);
  const name = env.TFWAVE_USER?.trim() || git.get('user.email') || `${accountName()}@${hostname()}`;
  const key = env.TFWAVE_SIGNING_KEY || (git.get('gpg.format') === 'ssh' ? git.get('user.signingkey') : undefined);
  return key ? { name, key: expandHome(key, env) } : { name };
}

async function gitSettings(env: NodeJS.ProcessEnv, cwd: string): Promise<Map<string, string>> {
  const args = ['config', '--null', '--get-regexp', String.raw`^(user\.(email|signingkey)|gpg\.format)$`];
  const { stdout } = await execa('git', args, { cwd, env, extendEnv: false, stdin: 'ignore', reject: false });
  const entries = stdout.split('\0').map((entry) => entry.split('\n'));
  return new Map(entries.map(([name = '', value = '']) => [name, value]));
}

/** A container's user may have no account. */
function accountName(): string {
  try {
    return userInfo().username;
  } catch {
    return `uid-${process.getuid?.()}`;
  }
}
