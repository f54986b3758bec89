import { mkdir, mkdtemp, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { TfwaveError } from '../../domain/errors.js';
import { LOCKFILE } from '../../domain/terraform/files.js';
import { withoutCredentials } from '../../domain/url-credentials.js';
import { type LockEntry, readLockfile } from '../hcl/lockfile.js';
import { requireNotKilled } from '../killed.js';

/** Where one provider's packages come from, and where they go. */
export interface PackageSource {
  binary: string;
  env: Record<string, string | undefined>;
  scratch: string;
  pluginCache: string;
  source: string;
  signal?: AbortSignal | undefined;
}

type Outcome = { entry: LockEntry } | { failure: string };

/** Runs one command in a throwaway root that requires only the provider, and reads the entry that it writes. */
async function lockWith(from: PackageSource, constraint: string, args: string[], cache?: string): Promise<Outcome> {
  await mkdir(from.scratch, { recursive: true });
  const cwd = await mkdtemp(join(from.scratch, 'lock-'));
  try {
    const target = { source: from.source, version: constraint };
    await writeFile(join(cwd, 'main.tf.json'), JSON.stringify({ terraform: { required_providers: { target } } }));
    const result = await execa(from.binary, args, {
      cwd,
      env: { ...from.env, TF_PLUGIN_CACHE_DIR: cache },
      extendEnv: false,
      stdin: 'ignore',
      reject: false,
      ...(from.signal && { cancelSignal: from.signal }),
    });
    from.signal?.throwIfAborted();
    requireNotKilled(from.binary, result);
    const [entry] = result.failed ? [] : await readLockfile(await readFile(join(cwd, LOCKFILE), 'utf8'));
    if (entry) return { entry };
    const said = (result.stderr || result.shortMessage || '').replace(/[\s│╷╵]+/g, ' ').trim();
    return { failure: withoutCredentials(said).slice(0, 700) };
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}

function installError(source: string, constraint: string, failure: string): TfwaveError {
  if (/no available releases match|no longer available/.test(failure)) {
    return new TfwaveError(
      'no-such-version',
      `No release of ${source} matches "${constraint}" in the registry or mirrors that the worker uses.`,
      'Correct change.candidate_constraint or change.candidate_version, or add the release to your mirror.',
    );
  }
  return new TfwaveError(
    'provider-unavailable',
    `${source} "${constraint}" could not be installed. ${failure}`,
    'Check change.provider, and that the worker reaches the registry or the mirrors of its CLI configuration.',
  );
}

/**
 * Has `init` choose and fetch a release for this machine, then moves it into the shared cache. `init` gets a cache of
 * its own because, with no hashes to go by, it would rewrite a shared entry that another campaign may be running.
 */
export async function install(
  from: PackageSource,
  constraint: string,
): Promise<{ entry: LockEntry; platform: string }> {
  await mkdir(from.pluginCache, { recursive: true });
  // Beside the shared cache, so that the move is one atomic rename.
  const cache = await mkdtemp(`${resolve(from.pluginCache)}-incoming-`);
  try {
    const outcome = await lockWith(from, constraint, ['init', '-backend=false', '-input=false', '-no-color'], cache);
    if ('failure' in outcome) throw installError(from.source, constraint, outcome.failure);
    const release = join(outcome.entry.source, outcome.entry.version);
    const platform = (await readdir(join(cache, release))).find((name) => /^[a-z0-9]+_[a-z0-9]+$/.test(name));
    if (platform === undefined) throw installError(from.source, constraint, 'init left no package.');
    const shared = join(from.pluginCache, release);
    await mkdir(shared, { recursive: true });
    if (!(await readdir(shared)).includes(platform)) {
      await rename(join(cache, release, platform), join(shared, platform)).catch((error: NodeJS.ErrnoException) => {
        // Another campaign was first, or the cache is a mount of its own, which the next `init` fills.
        if (!['ENOTEMPTY', 'EEXIST', 'EXDEV'].includes(error.code ?? '')) throw error;
      });
    }
    return { entry: outcome.entry, platform };
  } finally {
    await rm(cache, { recursive: true, force: true });
  }
}

/** One platform's hashes for a release, from the first of the `mirrors` that has it. */
export async function hashesFor(
  from: PackageSource,
  version: string,
  platform: string,
  mirrors: string[][],
): Promise<{ hashes: string[]; failure?: string }> {
  let failure = 'The CLI configuration names no registry or mirror that `providers lock` can use.';
  for (const flags of mirrors) {
    const outcome = await lockWith(from, version, [
      'providers',
      'lock',
      '-no-color',
      ...flags,
      `-platform=${platform}`,
    ]);
    if ('entry' in outcome) return { hashes: outcome.entry.hashes };
    failure = outcome.failure;
  }
  return { hashes: [], failure };
}
