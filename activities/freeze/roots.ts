import type { Contract } from '../../domain/contract/schema.js';
import { TfwaveError } from '../../domain/errors.js';
import { compareVersions } from '../../domain/versions.js';
import { listed } from '../../domain/wording.js';
import type { FrozenRoot } from '../evidence/frozen.js';
import type { LockEntry } from '../hcl/lockfile.js';
import { rootConstraint } from '../hcl/move-constraints.js';
import { readRoot } from '../hcl/read-root.js';
import { refuseRemoteExecution } from '../workspace/backend.js';
import { lockOf } from '../workspace/root-change.js';

/** Code that cannot be read fails its own survey, with Terraform's message, and holds only its own wave. */
export function leaveToSurvey(error: unknown): undefined {
  if (error instanceof TfwaveError) return undefined;
  throw error;
}

export async function readFrozenRoot(
  repository: string,
  tree: string,
  path: string,
  contract: Contract,
): Promise<FrozenRoot> {
  const { engine, change } = contract;
  const config = await readRoot(tree, path, engine).catch(leaveToSurvey);
  refuseRemoteExecution(path, config?.backend);
  const { entry } = await lockOf(repository, tree, path, change.provider);
  if (!entry && config && !config.usesProvider(change.provider))
    return { path, notNeeded: `does not use ${change.provider}` };
  const constraint = await rootConstraint({ tree, root: path, engine, provider: change.provider }).catch(leaveToSurvey);
  return { path, from: entry, constraint };
}

export const unlocked = (roots: FrozenRoot[]): FrozenRoot[] =>
  roots.filter(({ from, notNeeded }) => !from && !notNeeded);

/** State records no provider version, so without a lockfile only the operator can say what the baseline is. */
export function requireBaseline(roots: FrozenRoot[], { change }: Contract): void {
  const missing = unlocked(roots).map(({ path }) => path);
  if (missing.length === 0 || change.current_lock !== undefined) return;
  throw new TfwaveError(
    'no-lockfile',
    `No committed lockfile says which version of ${change.provider} is in use in ${listed(missing)}.`,
    'Commit the lockfiles, or state the version that last applied them as change.current_lock.',
  );
}

/** Sets aside the roots that are on the candidate already, and refuses a start that the contract did not expect. */
export function settleRoots(roots: FrozenRoot[], candidate: LockEntry, { change }: Contract): FrozenRoot[] {
  const settled = roots.map((root): FrozenRoot => {
    const { path, from } = root;
    if (!from) return root;
    if (from.version === candidate.version) return { path, notNeeded: `is on ${candidate.version} already` };
    if (change.current_lock !== undefined && from.version !== change.current_lock) {
      throw new TfwaveError(
        'wrong-current-lock',
        `change.current_lock is ${change.current_lock}, but ${path} locks ${from.version}.`,
        "Correct it, or leave it out so that each root's own lock holds.",
      );
    }
    const isAhead = compareVersions(from.version, candidate.version) > 0 && change.current_lock === undefined;
    return isAhead ? { path, notNeeded: `is on ${from.version}, past ${candidate.version}` } : root;
  });
  if (settled.some(({ from }) => from)) return settled;
  throw new TfwaveError(
    'nothing-to-upgrade',
    `No stack needs ${change.provider} ${candidate.version}: ${listed(
      settled.map(({ path, notNeeded }) => `${path} ${notNeeded}`),
      3,
    )}.`,
    'Check change.provider and the candidate. A downgrade needs change.current_lock.',
  );
}
