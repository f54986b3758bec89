import { type FileHandle, open } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLock } from 'fs-native-extensions';

/**
 * Takes a kernel lock, or returns undefined while another holds it. It ends when the handle is closed or its last
 * holder dies, so it cannot go stale, and a child that inherits `fd` keeps it.
 */
export async function tryLockFile(path: string): Promise<FileHandle | undefined> {
  const handle = await open(path, 'a+', 0o600);
  if (tryLock(handle.fd)) return handle;
  await handle.close();
  return undefined;
}

export async function withFileLock<T>(
  path: string,
  work: (fd: number) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  let handle = await tryLockFile(path);
  while (!handle) {
    await sleep(25, undefined, { signal });
    handle = await tryLockFile(path);
  }
  try {
    return await work(handle.fd);
  } finally {
    await handle.close();
  }
}
