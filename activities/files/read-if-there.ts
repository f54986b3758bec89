import { readFile } from 'node:fs/promises';

/** Only a missing file gives undefined. An unreadable one is an error, as taking it for absent could mislead. */
export async function readIfThere(path: string): Promise<string | undefined> {
  try {
    return await readFile(path, 'utf8');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}
