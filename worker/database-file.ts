import { existsSync } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** Given relative to the home: the name goes into a URL, where a `?` or `#` in the home's path would cut it short. */
export const DATABASE = 'temporal.db';

const unfinishedMarker = (home: string) => join(home, `${DATABASE}.unfinished`);

/**
 * Temporal creates its tables only when the file is absent, so a kill during the first start leaves one that it can
 * never use. A file that has not yet served is therefore set aside. Call this with the server's lock held.
 */
export async function prepareDatabase(home: string): Promise<void> {
  if (existsSync(join(home, DATABASE)) && !existsSync(unfinishedMarker(home))) return;
  await writeFile(unfinishedMarker(home), '');
  for (const name of ['-wal', '-shm', '-journal', ''].map((suffix) => DATABASE + suffix)) {
    if (existsSync(join(home, name))) await rename(join(home, name), join(home, `abandoned-${name}`));
  }
}

export const markDatabaseInUse = (home: string): Promise<void> => rm(unfinishedMarker(home), { force: true });
