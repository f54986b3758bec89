import type { Contract } from '../../domain/contract/schema.js';
import { subjectOf, targetsOf } from '../../domain/contract/targets.js';
import { TfwaveError } from '../../domain/errors.js';
import { foldersAbove } from '../../domain/terraform/files.js';
import { compareVersions } from '../../domain/versions.js';
import { listed } from '../../domain/wording.js';
import type { FrozenRoot } from '../evidence/frozen.js';
import { fewAtATime } from '../files/file-sources.js';
import { cliPins, isOwnPin } from '../hcl/cli-pins.js';
import { findLockEntry, type LockEntry } from '../hcl/lockfile.js';
import { rootConstraint } from '../hcl/move-constraints.js';
import { readRoot } from '../hcl/read-root.js';
import { isUnit } from '../hcl/root-modules.js';
import { refuseRemoteExecution } from '../workspace/backend.js';
import { lockOf } from '../workspace/lock.js';

/** Code that cannot be read fails its own survey, with Terraform's message, and holds only its own wave. */
export function leaveToSurvey(error: unknown): undefined {
  if (error instanceof TfwaveError) return undefined;
  throw error;
}

/** A root as the commit has it, before the candidate is known. */
export interface FoundRoot extends Omit<FrozenRoot, 'from' | 'notNeeded'> {
  /** The contract's providers that it uses, each with its lock entry if it has one. */
  uses: { provider: string; entry: LockEntry | undefined }[];
  cli: string | undefined;
}

export async function findRoot(repository: string, tree: string, path: string, contract: Contract): Promise<FoundRoot> {
  const { engine } = contract;
  const place = { tree, root: path, engine };
  if (!contract.terragrunt && isUnit(tree, path)) {
    throw new TfwaveError(
      'terragrunt-unit',
      `${path} is a Terragrunt unit.`,
      'Add `terragrunt: true` to the contract.',
    );
  }
  const config = await readRoot(tree, path, engine).catch(leaveToSurvey);
  refuseRemoteExecution(path, config?.backend);
  const [{ entries }, [pin]] = await Promise.all([lockOf(repository, tree, path), cliPins(place)]);
  const uses = targetsOf(contract)
    .map(({ provider }) => ({ provider, entry: findLockEntry(entries, provider) }))
    .filter(({ provider, entry }) => entry || !config || config.usesProvider(provider));
  const constraints = await Promise.all(
    uses.map(async ({ provider }) => ({
      provider,
      constraint: await rootConstraint({ ...place, provider }).catch(leaveToSurvey),
    })),
  );
  return { path, uses, constraints, cli: pin?.version, pinsCli: pin !== undefined && isOwnPin(path, pin) };
}

interface Move {
  /** The contract's key for the version in use, and its value. */
  key: string;
  stated: string | undefined;
  candidate: string;
}

/** Why a root on `version` has no need of the move, if it has none. A version that the contract did not expect is refused. */
function excuse(path: string, version: string, { key, stated, candidate }: Move): string | undefined {
  if (version === candidate) return `is on ${candidate} already`;
  if (stated === undefined)
    return compareVersions(version, candidate) > 0 ? `is on ${version}, past ${candidate}` : undefined;
  if (stated === version) return undefined;
  throw new TfwaveError(
    'wrong-current-lock',
    `${key} is ${stated}, but ${path} is on ${version}.`,
    "Correct it, or leave it out so that each root's own version holds.",
  );
}

/** Each root that needs the upgrade gets the lock entries that it starts from. */
export function settleProviders(found: FoundRoot, candidates: LockEntry[], contract: Contract): FrozenRoot {
  const { uses, cli: _, ...root } = found;
  const judged = targetsOf(contract).flatMap(({ provider, current_lock }) => {
    const entry = uses.find((use) => use.provider === provider)?.entry;
    const candidate = findLockEntry(candidates, provider)?.version;
    if (!entry || !candidate) return [];
    return [
      {
        entry,
        excuse: excuse(root.path, entry.version, {
          key: `current_lock of ${provider}`,
          stated: current_lock,
          candidate,
        }),
      },
    ];
  });
  const providers = judged.filter((each) => !each.excuse).map(({ entry }) => entry);
  const [first] = providers;
  if (first) return { ...root, from: { version: first.version, providers } };
  return { ...root, notNeeded: judged[0]?.excuse ?? `does not use ${subjectOf(contract)}` };
}

export function settleCli(found: FoundRoot, candidate: string, { change, engine }: Contract): FrozenRoot {
  const { uses: _, cli, ...root } = found;
  const version = cli ?? change.terraform_cli;
  if (version === undefined) {
    throw new TfwaveError(
      'no-cli-pin',
      `Nothing says which version of ${engine} ${root.path} runs on.`,
      'State it as change.terraform_cli.',
    );
  }
  const notNeeded = excuse(root.path, version, {
    key: 'change.terraform_cli',
    stated: change.terraform_cli,
    candidate,
  });
  return notNeeded ? { ...root, notNeeded } : { ...root, from: { version, providers: [], cli: version } };
}

/** A root's new pin also reaches the roots under it, unless each has a nearer one. */
export async function requireOwnPins(
  tree: string,
  roots: FrozenRoot[],
  allRoots: string[],
  { engine }: Contract,
): Promise<void> {
  const moving = new Set(roots.filter(({ from }) => from).map(({ path }) => path));
  await fewAtATime.map(allRoots, async (root) => {
    const folders = foldersAbove(root);
    const outer = folders.findIndex((folder) => moving.has(folder));
    if (outer < 0) return;
    const [pin] = await cliPins({ tree, root, engine });
    if (pin && [root, ...folders.slice(0, outer)].some((folder) => isOwnPin(folder, pin))) return;
    throw new TfwaveError(
      'shared-cli-pin',
      `${root} lies inside ${folders[outer]}, and would move with its pin.`,
      `Give ${root} a version file of its own first.`,
    );
  });
}

export function requireWork(roots: FrozenRoot[], version: string, contract: Contract): void {
  if (roots.some(({ from }) => from)) return;
  throw new TfwaveError(
    'nothing-to-upgrade',
    `No stack needs ${subjectOf(contract)} ${version}: ${listed(
      roots.map(({ path, notNeeded }) => `${path} ${notNeeded}`),
      3,
    )}.`,
    'Check what the contract moves, and to which version. For a downgrade, state the version in use too.',
  );
}
