import { type FileHandle, open, readFile, rename } from 'node:fs/promises';

/** A new log for one run of a process. The one before it is kept beside it. */
export async function openLog(path: string): Promise<FileHandle> {
  await rename(path, `${path}.1`).catch(() => {});
  return open(path, 'a', 0o600);
}

export async function endOfLog(path: string): Promise<string> {
  const text = await readFile(path, 'utf8').catch(() => '');
  return text.trim().split('\n').slice(-5).join('\n').slice(-1500) || 'it logged nothing';
}
