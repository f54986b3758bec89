import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { execa } from 'execa';
import { TfwaveError } from '../../domain/errors.js';
import { type Engine, shortProviderAddress } from '../../domain/provider-address.js';
import { isWithin, LOCKFILE } from '../../domain/terraform/files.js';
import { describeDiagnostic, diagnosticsOf, readStream } from '../../domain/terraform/output.js';
import { exactVersion } from '../../domain/versions.js';
import type { FileSource } from '../files/file-sources.js';
import { readIfThere } from '../files/read-if-there.js';
import { commitFiles, moveBranch } from '../git/branches.js';
import { writeCommit } from '../git/checkout.js';
import { commitOf, ignoredAmong, trackedFiles } from '../git/repository.js';
import { cliPins } from '../hcl/cli-pins.js';
import { findRoots } from '../hcl/find-roots.js';
import { entryForRoot, findLockEntry, type LockEntry, lockEntry, readLockfile } from '../hcl/lockfile.js';
import { lockConstraints } from '../hcl/move-constraints.js';
import { findUnits } from '../hcl/read-unit.js';
import { isUnit } from '../hcl/root-modules.js';
import { workerEnvironment } from '../terraform/environment.js';
import { resolveLockEntry } from '../terraform/lock-entry.js';
import { throughTerragrunt } from '../terraform/terragrunt.js';
import { findCli } from '../terraform/version.js';
import { withLockEntries } from '../workspace/lock.js';

export interface LockProposal {
  repository: string;
  commit: string;
  /** Only roots under this repository path. */
  within: string;
  engine: Engine;
  env: NodeJS.ProcessEnv;
  author: string;
  /** Versions that the operator knows to be in use. */
  pins: { provider: string; version: string }[];
  /** Take what `init` would choose today, as CI without a lockfile does. */
  newest: boolean;
  platforms: string[];
}

export interface ProposedRoot {
  root: string;
  providers: { source: string; version: string; known: 'local lockfile' | 'stated' | 'exact constraint' | 'newest' }[];
  /** Why it has no lockfile on the branch. */
  leftOut?: string;
}

export const LOCKFILES_BRANCH = 'tfwave-lockfiles';

/** Puts a lockfile for each root that commits none on a branch. It never guesses a version unless told to. */
export async function proposeLockfiles(
  proposal: LockProposal,
): Promise<{ branch: string | null; roots: ProposedRoot[]; ignored: string[] }> {
  const { repository, commit, engine, within, author } = proposal;
  if (await commitOf(repository, `refs/heads/${LOCKFILES_BRANCH}`)) {
    throw new TfwaveError(
      'branch-exists',
      `The branch ${LOCKFILES_BRANCH} exists already.`,
      'Merge or delete it, then try again.',
    );
  }
  const scratch = await mkdtemp(join(tmpdir(), 'tfwave-lock-'));
  try {
    const tree = join(scratch, 'tree');
    await writeCommit(repository, commit, tree);
    const tracked = await trackedFiles(repository, commit);
    const units = await findUnits(tree, tracked);
    const all = units.length > 0 ? units : await findRoots(tree, tracked, engine);
    const lock = locker(proposal, scratch, tree);
    const files = new Map<string, FileSource>();
    const roots: ProposedRoot[] = [];
    // One at a time, as Terraform does not lock its cache.
    for (const root of all.filter((each) => isWithin(within, each) && !existsSync(join(tree, each, LOCKFILE)))) {
      const { text, ...proposed } = await lock(root);
      if (text && !proposed.leftOut) files.set(posix.join(root, LOCKFILE), { text });
      if (text || proposed.leftOut) roots.push(proposed);
    }
    if (files.size === 0) return { branch: null, roots, ignored: [] };
    const message =
      'Commit the provider lockfiles\n\nThey record the versions in use, so that an upgrade has a baseline.\n';
    await moveBranch(
      repository,
      LOCKFILES_BRANCH,
      await commitFiles(repository, scratch, { parent: commit, files, message, author, date: Date.now() }),
    );
    const ignored = await ignoredAmong(repository, [...files.keys()]);
    return { branch: LOCKFILES_BRANCH, roots, ignored: [...files.keys()].filter((path) => ignored.has(path)) };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

function locker(
  { repository, engine, pins, newest, platforms, ...proposal }: LockProposal,
  scratch: string,
  tree: string,
) {
  const env = workerEnvironment({ env: proposal.env, home: scratch });
  const pluginCache = env.TF_PLUGIN_CACHE_DIR ?? scratch;
  const releases = new Map<string, Promise<{ entry: LockEntry }>>();

  return async (root: string): Promise<ProposedRoot & { text?: string }> => {
    const { binary } = await findCli(engine, env, (await cliPins({ tree, root, engine }))[0]?.version);
    const release = async (provider: string, version: string) => {
      const key = `${shortProviderAddress(provider)} ${version}`;
      const resolving =
        releases.get(key) ??
        resolveLockEntry({ binary, engine, env, scratch, pluginCache, provider, version, platforms, current: [] });
      releases.set(key, resolving);
      return (await resolving).entry;
    };
    const local = (await readIfThere(join(repository, root, LOCKFILE))) ?? '';
    const own = await readLockfile(local);
    const stated: LockEntry[] = [];
    for (const { provider, version } of pins) stated.push(await release(provider, version));
    const path = join(tree, root, LOCKFILE);
    await writeFile(path, await withLockEntries(local, stated));
    await mkdir(pluginCache, { recursive: true });

    const init = { binary, args: ['init', '-backend=false', '-input=false', '-no-color'], cwd: join(tree, root), env };
    const { binary: program, args, ...place } = isUnit(tree, root) ? throughTerragrunt(init, false) : init;
    const { failed, stderr } = await execa(program, args, {
      ...place,
      extendEnv: false,
      stdin: 'ignore',
      reject: false,
    });
    if (failed)
      return {
        root,
        providers: [],
        leftOut: `init failed: ${diagnosticsOf(readStream(stderr)).map(describeDiagnostic).join(' | ')}`,
      };

    const text = (await readIfThere(path)) ?? '';
    const entries: LockEntry[] = [];
    const providers: ProposedRoot['providers'] = [];
    for (const entry of await readLockfile(text)) {
      const { source, version } = entry;
      const constraints = await lockConstraints({ tree, root, engine, provider: source });
      const hashes = [
        ...new Set([...entry.hashes, ...(platforms.length > 0 ? (await release(source, version)).hashes : [])]),
      ];
      entries.push(entryForRoot(lockEntry({ source, version, hashes }), constraints));
      const isExact = constraints.some((constraint) => exactVersion(constraint) !== undefined);
      const known = findLockEntry(stated, source)
        ? 'stated'
        : findLockEntry(own, source)
          ? 'local lockfile'
          : isExact
            ? 'exact constraint'
            : 'newest';
      providers.push({ source: shortProviderAddress(source), version, known });
    }
    const guessed = newest ? [] : providers.filter(({ known }) => known === 'newest').map(({ source }) => source);
    if (guessed.length > 0)
      return { root, providers, leftOut: `nothing says which version of ${guessed.join(', ')} is in use` };
    return { root, providers, text: entries.length > 0 ? await withLockEntries(text, entries) : '' };
  };
}
