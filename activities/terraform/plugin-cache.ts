import { existsSync } from 'node:fs';
import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { withFileLock } from '../files/file-lock.js';
import { type FileSource, writeFiles } from '../files/file-sources.js';
import type { LockEntry } from '../hcl/lockfile.js';
import { pluginCache } from '../host.js';

/** Terraform does not lock its cache, so whatever may write to it runs alone. */
export async function fillingCache<T>(home: string, work: () => Promise<T>, signal: AbortSignal): Promise<T> {
  await mkdir(pluginCache(home), { recursive: true, mode: 0o700 });
  return withFileLock(`${pluginCache(home)}.lock`, work, signal);
}

/**
 * Links cached releases into a directory as `init` would, and says whether all were there. That spares hashing each
 * package twice, at a second apiece for aws. Every command still checks the package against the lockfile.
 */
export async function linkFromCache(home: string, directory: string, entries: LockEntry[]): Promise<boolean> {
  const links = await Promise.all(
    entries.map(async ({ source, version }): Promise<[string, FileSource][]> => {
      const release = join(pluginCache(home), source, version);
      const platforms = (await readdir(release).catch(() => [])).filter((name) => /^[a-z0-9]+_[a-z0-9]+$/.test(name));
      return platforms.map((platform) => [join(source, version, platform), { linkTo: join(release, platform) }]);
    }),
  );
  await writeFiles(join(directory, '.terraform/providers'), links.flat());
  return links.every((each) => each.length > 0);
}

/** Releases that an `init` of this process has finished putting in the cache. */
const filled = new Set<string>();

/** Each release is fetched once, by the first `init` that needs it. The others run side by side. */
export async function initWithCache(
  home: string,
  entries: LockEntry[],
  init: () => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const releases = entries.map(({ source, version }) => join(pluginCache(home), source, version));
  const isWarm = () => releases.every((release) => filled.has(release) && existsSync(release));
  const fill = async () => {
    if (isWarm()) return false;
    await init();
    for (const release of releases) filled.add(release);
    return true;
  };
  const hasRun = !isWarm() && (await fillingCache(home, fill, signal));
  if (!hasRun) await init();
}
