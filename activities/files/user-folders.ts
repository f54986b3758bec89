import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';

const XDG = { data: ['XDG_DATA_HOME', '.local/share'], cache: ['XDG_CACHE_HOME', '.cache'] } as const;

/** No shell expands `~` in an env file or in git's configuration. */
export const expandHome = (path: string, env: NodeJS.ProcessEnv): string =>
  path.replace(/^~(?=\/|$)/, () => env.HOME || homedir());

/** tfwave's folder under an XDG base. The specification says to ignore a relative base. */
export function xdgFolder(kind: keyof typeof XDG, env: NodeJS.ProcessEnv): string {
  const [variable, fallback] = XDG[kind];
  const base = env[variable];
  return join(base && isAbsolute(base) ? base : expandHome(`~/${fallback}`, env), 'tfwave');
}
