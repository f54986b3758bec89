import { execa } from 'execa';
import { withFileLock } from '../files/file-lock.js';
import { cachedFolder, cachePath, type Provisioning } from './cache.js';
import { findProgram } from './find-program.js';

const INSTALL_TIMEOUT_MS = 15 * 60_000;

/** The prefix that holds these conda-forge packages, installed on first use. */
export function condaPrefix(packages: readonly string[], { env, onProgress }: Provisioning): Promise<string> {
  return cachedFolder(packages.join('+').replace(/[^\w.+]+/g, '-'), env, async (prefix) => {
    const micromamba = findProgram('micromamba', env);
    if (!micromamba) throw new Error('micromamba is not on PATH');
    onProgress?.(`Installing ${packages.join(', ')} from conda-forge`);
    // A provider's package depends on Terraform, which would be installed again beside each release.
    const alone = packages.every((name) => name.startsWith('terraform-provider-')) ? ['--no-deps'] : [];
    const args = [
      'create',
      '-y',
      '-q',
      '-p',
      prefix,
      '--override-channels',
      '-c',
      'conda-forge',
      ...alone,
      ...packages,
    ];
    // Installs share micromamba's package cache, and it gives up on a busy one.
    const result = await withFileLock(cachePath(env, 'micromamba.lock'), () =>
      execa(micromamba, args, { env, extendEnv: false, stdin: 'ignore', timeout: INSTALL_TIMEOUT_MS, reject: false }),
    );
    if (result.failed) throw new Error(result.stderr.trim() || result.shortMessage);
  });
}
