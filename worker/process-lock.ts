import { existsSync } from 'node:fs';
import { type FileHandle, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLockFile, withFileLock } from '../activities/files/file-lock.js';

/** The two processes that a home has at most one of. */
export type Role = 'up' | 'server';

/** What a holder has written in its lock file. It is true only while the lock is held. */
export interface Holder {
  pid?: number;
  port?: number;
  state?: 'starting' | 'ready' | 'stopping';
}

const lockPath = (home: string, role: Role) => join(home, `${role}.lock`);

/** Looking at a lock takes it for an instant. Taking turns keeps one who looks from passing for its holder. */
const inTurn = <T>(home: string, work: () => Promise<T>) => withFileLock(join(home, 'turn.lock'), work);

export const announce = (lock: FileHandle, facts: Holder): Promise<void> =>
  lock.appendFile(`${JSON.stringify(facts)}\n`);

export function claim(home: string, role: Role, facts: Holder): Promise<FileHandle | undefined> {
  return inTurn(home, async () => {
    const lock = await tryLockFile(lockPath(home, role));
    if (!lock) return undefined;
    await lock.truncate();
    await announce(lock, facts);
    return lock;
  });
}

export async function holderOf(home: string, role: Role): Promise<Holder | undefined> {
  const path = lockPath(home, role);
  if (!existsSync(path)) return undefined;
  return inTurn(home, async () => {
    const free = await tryLockFile(path);
    if (free) return free.close().then(() => undefined);
    const wholeLines = (await readFile(path, 'utf8')).split('\n').slice(0, -1);
    return wholeLines.reduce<Holder>((holder, line) => ({ ...holder, ...(JSON.parse(line) as Holder) }), {});
  });
}

/** Signals the holder, waits for it to end, and kills it when `patienceMs` has passed. False when there was none. */
export async function stopHolder(home: string, role: Role, patienceMs: number): Promise<boolean> {
  const first = await holderOf(home, role);
  const killAt = Date.now() + patienceMs;
  let asked = first?.state === 'stopping';
  // A successor that takes the lock meanwhile is not the process that was to be stopped.
  for (let now = first; now && (now.pid === first?.pid || !first?.pid); now = await holderOf(home, role)) {
    if (now.pid && (!asked || Date.now() > killAt)) {
      signal(now.pid, asked ? 'SIGKILL' : 'SIGTERM');
      asked = true;
    }
    await sleep(25);
  }
  return first !== undefined;
}

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}
