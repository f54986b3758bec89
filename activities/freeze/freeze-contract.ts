import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { resolveStacks, type Stack } from '../../domain/contract/resolve-stacks.js';
import type { Contract } from '../../domain/contract/schema.js';
import { targetsOf } from '../../domain/contract/targets.js';
import { TfwaveError } from '../../domain/errors.js';
import { canonicalJson, sha256 } from '../../domain/hashes.js';
import { withFoundDependencies } from '../../domain/proposal/found-dependencies.js';
import { compareVersions } from '../../domain/versions.js';
import { remoteStateDependencies } from '../discovery/dependencies.js';
import type { Frozen, FrozenRoot } from '../evidence/frozen.js';
import { fewAtATime } from '../files/file-sources.js';
import { trackedFiles } from '../git/repository.js';
import { findRoots } from '../hcl/find-roots.js';
import { findLockEntry } from '../hcl/lockfile.js';
import { readRoot } from '../hcl/read-root.js';
import { findUnits } from '../hcl/read-unit.js';
import type { Host } from '../host.js';
import { workerEnvironment } from '../terraform/environment.js';
import { type Cli, findCli } from '../terraform/version.js';
import { requireOnWorker } from '../toolchain/find-program.js';
import { pinnedCli } from '../workspace/pin-change.js';
import { inputTest } from '../workspace/stack-inputs.js';
import { checkoutOf, treeOf } from '../workspace/trees.js';
import { fillBaselines, resolveCandidate } from './candidate.js';
import { fixesOf } from './fixes.js';
import {
  type FoundRoot,
  findRoot,
  leaveToSurvey,
  requireOwnPins,
  requireWork,
  settleCli,
  settleProviders,
} from './roots.js';

type Source = Pick<
  Frozen,
  | 'id'
  | 'contract'
  | 'repository'
  | 'base'
  | 'remote'
  | 'origin'
  | 'ignoredFiles'
  | 'commit'
  | 'fixesCommit'
  | 'startedBy'
  | 'startedAt'
>;

/** Works out what the contract means at one commit. An amendment keeps what `earlier` had settled and it leaves alone. */
export async function freezeContract(host: Host, source: Source, earlier?: Frozen): Promise<Frozen> {
  const { contract, repository, commit } = source;
  const { engine } = contract;
  const checkout = await checkoutOf(host.home, source, commit);
  requireWhatItRuns(host, contract, checkout);
  const files = await trackedFiles(repository, commit);
  const allRoots = contract.terragrunt ? await findUnits(checkout, files) : await findRoots(checkout, files, engine);
  const asWritten = resolveStacks(contract, allRoots);
  const estate = withFoundDependencies(asWritten, await remoteStateDependencies(checkout, asWritten.stacks, contract));

  const paths = [...new Set(estate.stacks.map(({ root }) => root))];
  const known = new Map(earlier?.roots.filter(({ from }) => from).map((root) => [root.path, root]));
  const found = await fewAtATime.map(paths, async (path) =>
    asAtStart(await findRoot(repository, checkout, path, contract), known.get(path)),
  );
  const cli = await requireClis(host, contract, checkout, found);

  const resolver = { host, id: source.id, contract, binary: cli.binary };
  await fillBaselines(resolver, found);
  const { candidate, platforms } = await resolveCandidate(resolver, found, earlier);
  const roots = found.map((root) =>
    candidate.cli ? settleCli(root, candidate.cli, contract) : settleProviders(root, candidate.providers, contract),
  );
  requireWork(roots, candidate.version, contract);
  if (candidate.cli) await requireOwnPins(checkout, roots, allRoots, contract);
  const constraints = targetsOf(contract).map(({ provider, candidate_constraint }) => ({
    provider,
    constraint: candidate_constraint,
  }));

  const fixes = await fixesOf(host.home, source, earlier);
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
    const own = {
      root,
      workspace,
      varFiles,
      backendConfig,
      env,
      fixes: fixes.filter(({ path, landed }) => !landed && isRead(path)),
    };
    return { ...stack, definition: sha256(canonicalJson([own, candidate, constraints, policies])).slice(0, 16) };
  };
  const stacks = await fewAtATime.map(estate.stacks, define);
  return {
    ...source,
    ...estate,
    cliVersion: cli.version,
    candidate,
    constraints,
    platforms,
    fixes,
    stacks,
    roots,
    allRoots,
  };
}

/** A root that has landed now shows the candidate, so an amendment takes its start from the earlier freeze. */
function asAtStart(root: FoundRoot, earlier: FrozenRoot | undefined): FoundRoot {
  if (!earlier?.from) return root;
  const { from, constraints, pinsCli } = earlier;
  const uses = root.uses.map(({ provider, entry }) => ({
    provider,
    entry: findLockEntry(from.providers, provider) ?? entry,
  }));
  return { ...root, uses, cli: from.cli ?? root.cli, pinsCli, constraints: [...constraints, ...root.constraints] };
}

/** Every CLI version that the campaign will need. Returns the newest. */
async function requireClis(host: Host, contract: Contract, checkout: string, roots: FoundRoot[]): Promise<Cli> {
  const { engine, change } = contract;
  const wanted = change.candidate_cli
    ? [change.candidate_cli, ...roots.map(({ cli }) => cli ?? change.terraform_cli ?? change.candidate_cli)]
    : await fewAtATime.map(roots, ({ path }) => pinnedCli({ contract }, checkout, path));
  const clis = await Promise.all(
    [...new Set(wanted)].map((version) => findCli(engine, workerEnvironment(host), version)),
  );
  return clis.reduce((newest, cli) => (compareVersions(cli.version, newest.version) > 0 ? cli : newest));
}

/** Finding a script missing only after the canary's apply would be too late. */
function requireWhatItRuns(host: Host, { checks, policies, terragrunt }: Contract, checkout: string): void {
  if (policies.length > 0) requireOnWorker('conftest', host.env);
  if (terragrunt) requireOnWorker('terragrunt', host.env);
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
