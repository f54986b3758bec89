import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { withFileLock } from '../files/file-lock.js';
import { xdgFolder } from '../files/user-folders.js';

export interface Provisioning {
  env: NodeJS.ProcessEnv;
  onProgress?: (message: string) => void;
}

export const cachePath = (env: NodeJS.ProcessEnv, ...parts: string[]): string =>
  join(xdgFolder('cache', env), ...parts);

/**
 * The cache's folder `name`, which `fill` creates once however many processes ask. It is built in place, because conda
 * writes the path into what it installs, so a marker tells a whole folder from an interrupted one.
 */
export async function cachedFolder(
  name: string,
  env: NodeJS.ProcessEnv,
  fill: (folder: string) => Promise<void>,
): Promise<string> {
  const folder = cachePath(env, name);
  const marker = join(folder, '.complete');
  if (existsSync(marker)) return folder;
  await mkdir(cachePath(env), { recursive: true });
  await withFileLock(`${folder}.lock`, async () => {
    if (existsSync(marker)) return;
    await rm(folder, { recursive: true, force: true });
    await fill(folder);
    await writeFile(marker, '');
  });
  return folder;
}
