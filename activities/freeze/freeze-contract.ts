import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { resolveStacks, type Stack } from '../../domain/contract/resolve-stacks.js';
import type { Contract } from '../../domain/contract/schema.js';
import { TfwaveError } from '../../domain/errors.js';
import { canonicalJson, sha256 } from '../../domain/hashes.js';
import { cancellation } from '../boundary.js';
import { findConftest } from '../checks/policies.js';
import type { Frozen, FrozenRoot } from '../evidence/frozen.js';
import { fewAtATime } from '../files/file-sources.js';
import { readFixes } from '../git/fixes.js';
import { trackedFiles } from '../git/repository.js';
import { findRoots } from '../hcl/find-roots.js';
import type { LockEntry } from '../hcl/lockfile.js';
import { readRoot } from '../hcl/read-root.js';
import { type Host, pluginCache, workFolder } from '../host.js';
import { workerEnvironment } from '../terraform/environment.js';
import { resolveLockEntry } from '../terraform/lock-entry.js';
import { fillingCache } from '../terraform/plugin-cache.js';
import { findCli } from '../terraform/version.js';
import { inputTest } from '../workspace/root-change.js';
import { checkoutOf, treeOf } from '../workspace/trees.js';
import { leaveToSurvey, readFrozenRoot, requireBaseline, settleRoots, unlocked } from './roots.js';

type Source = Pick<
  Frozen,
  'id' | 'contract' | 'repository' | 'base' | 'commit' | 'fixesCommit' | 'startedBy' | 'startedAt'
>;

/** Works out what the contract means at one commit. An amendment keeps what `earlier` had settled and it leaves alone. */
export async function freezeContract(host: Host, source: Source, earlier?: Frozen): Promise<Frozen> {
  const { contract, repository, commit, fixesCommit } = source;
  const { engine, change } = contract;
  const cli = await findCli(engine, workerEnvironment(host), change.terraform_cli);
  const checkout = await checkoutOf(host.home, source, commit);
  requireWhatItRuns(host, contract, checkout);
  const allRoots = await findRoots(checkout, await trackedFiles(repository, commit), engine);
  const estate = resolveStacks(contract, allRoots);

  const known = new Map(earlier?.roots.filter(({ from }) => from).map((root) => [root.path, root]));
  const paths = [...new Set(estate.stacks.map(({ root }) => root))];
  const read: FrozenRoot[] = await fewAtATime.map(
    paths,
    async (path) => known.get(path) ?? readFrozenRoot(repository, checkout, path, contract),
  );
  requireBaseline(read, contract);

  const resolve = (wanted: { constraint?: string | undefined; version?: string | undefined; current: LockEntry[] }) =>
    resolveRelease(host, source, cli.binary, wanted);
  const askedOf = ({ change: { candidate_constraint, candidate_version, platforms } }: Contract) =>
    canonicalJson([candidate_constraint, candidate_version, platforms]);
  const current = [...new Map(read.flatMap(({ from }) => (from ? [[from.text, from] as const] : []))).values()];
  const { entry: candidate, platforms } =
    earlier && askedOf(earlier.contract) === askedOf(contract)
      ? { entry: earlier.candidate, platforms: earlier.platforms }
      : await resolve({ constraint: change.candidate_constraint, version: change.candidate_version, current });
  const stated =
    unlocked(read).length > 0 ? (await resolve({ version: change.current_lock, current: [] })).entry : undefined;
  const roots = settleRoots(
    read.map((root) => (root.notNeeded ? root : { ...root, from: root.from ?? stated })),
    candidate,
    contract,
  );

  // Once part of the fixes is merged, their fork point no longer shows that part.
  const fixes =
    fixesCommit === undefined ? [] : await readFixes(repository, earlier?.firstCommit ?? commit, fixesCommit);
  const constraint = change.candidate_constraint;
  const fixedTree = await treeOf(host.home, { ...source, fixes }, commit, 'candidate');
  const rootSet = new Set(allRoots);
  const policies = contract.policies.length > 0 ? [contract.policies, commit] : undefined;
  const define = async (stack: Stack) => {
    const config =
      fixes.length > 0
        ? await readRoot(fixedTree.path, stack.root, engine, stack.varFiles).catch(leaveToSurvey)
        : undefined;
    const isRead = config ? inputTest(stack, config, rootSet) : () => true;
    const { root, workspace, varFiles, backendConfig, env } = stack;
    const own = { root, workspace, varFiles, backendConfig, env, fixes: fixes.filter(({ path }) => isRead(path)) };
    return { ...stack, definition: sha256(canonicalJson([own, candidate.text, constraint, policies])).slice(0, 16) };
  };
  const stacks = await fewAtATime.map(estate.stacks, define);
  const firstCommit = earlier?.firstCommit ?? commit;
  return {
    ...source,
    ...estate,
    firstCommit,
    cliVersion: cli.version,
    candidate,
    constraint,
    platforms,
    fixes,
    stacks,
    roots,
    allRoots,
  };
}

async function resolveRelease(
  host: Host,
  { id, contract }: Source,
  binary: string,
  wanted: { constraint?: string | undefined; version?: string | undefined; current: LockEntry[] },
) {
  const scratch = join(workFolder(host.home, id), 'resolve');
  const signal = cancellation();
  const { engine, change } = contract;
  const request = {
    binary,
    engine,
    env: workerEnvironment(host),
    scratch,
    pluginCache: pluginCache(host.home),
    signal,
  };
  return fillingCache(
    host.home,
    async () => {
      await rm(scratch, { recursive: true, force: true });
      await mkdir(scratch, { recursive: true, mode: 0o700 });
      return resolveLockEntry({ ...request, ...wanted, provider: change.provider, platforms: change.platforms });
    },
    signal,
  );
}

/** Finding a script missing only after the canary's apply would be too late. */
function requireWhatItRuns(host: Host, { checks, policies, landing }: Contract, checkout: string): void {
  if (landing !== 'branch') {
    throw new TfwaveError(
      'unsupported-landing',
      'tfwave cannot open pull requests.',
      'Use `landing: branch`, and push the branch yourself.',
    );
  }
  if (policies.length > 0) findConftest(host.env);
  const scripts = checks.flatMap(({ run: [command] = [] }) =>
    command?.includes('/') && !command.startsWith('/') ? [command] : [],
  );
  const missing = [...scripts, ...policies].find((path) => !existsSync(join(checkout, path)));
  if (missing === undefined) return;
  throw new TfwaveError(
    'not-committed',
    `The contract names ${missing}, which is not in the commit.`,
    'Commit it. Paths are relative to the top of the repository.',
  );
}
