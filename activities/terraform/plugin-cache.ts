import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { withFileLock } from '../files/file-lock.js';
import type { LockEntry } from '../hcl/lockfile.js';
import { pluginCache } from '../host.js';

/** Releases that an `init` of this process has finished putting in the cache. */
const filled = new Set<string>();

/** Terraform does not lock its cache, so whatever may write to it runs alone. */
export async function fillingCache<T>(home: string, work: () => Promise<T>, signal: AbortSignal): Promise<T> {
  await mkdir(pluginCache(home), { recursive: true, mode: 0o700 });
  return withFileLock(`${pluginCache(home)}.lock`, work, signal);
}

/** Each release is fetched once, by the first `init` that needs it. The others run side by side. */
export async function initWithCache(
  home: string,
  entries: LockEntry[],
  init: () => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const releases = entries.map(({ source, version }) => join(pluginCache(home), source, version));
  const isWarm = () => releases.every((release) => filled.has(release) && existsSync(release));
  const hasRun =
    !isWarm() &&
    (await fillingCache(
      home,
      async () => {
        if (isWarm()) return false;
        await init();
        for (const release of releases) filled.add(release);
        return true;
      },
      signal,
    ));
  if (!hasRun) await init();
}
