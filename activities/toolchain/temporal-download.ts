import { mkdir, readdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { cachedFolder, type Provisioning } from './cache.js';
import { TOOLS } from './tools.js';

/** A folder with Temporal's own build of its CLI. The SDK offers the download only as part of starting a server. */
export function downloadTemporal({ env, onProgress }: Provisioning): Promise<string> {
  const { version } = TOOLS.temporal;
  return cachedFolder(`temporal-sdk-download-${version}`, env, async (folder) => {
    onProgress?.(`Downloading temporal ${version} through the Temporal SDK`);
    await mkdir(folder);
    const { TestWorkflowEnvironment } = await import('@temporalio/testing');
    const server = await TestWorkflowEnvironment.createLocal({
      server: { executable: { type: 'cached-download', version: `v${version}`, downloadDir: folder } },
    });
    await server.teardown();
    const binary = (await readdir(folder)).find((name) => name.startsWith('temporal'));
    if (!binary) throw new Error(`the download left no program in ${folder}`);
    await symlink(binary, join(folder, 'temporal'));
  });
}
