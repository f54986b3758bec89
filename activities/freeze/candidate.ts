import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Contract } from '../../domain/contract/schema.js';
import { type Target, targetsOf } from '../../domain/contract/targets.js';
import { TfwaveError } from '../../domain/errors.js';
import { canonicalJson } from '../../domain/hashes.js';
import { listed } from '../../domain/wording.js';
import { cancellation } from '../boundary.js';
import type { Frozen } from '../evidence/frozen.js';
import type { LockEntry } from '../hcl/lockfile.js';
import { type Host, pluginCache, workFolder } from '../host.js';
import { workerEnvironment } from '../terraform/environment.js';
import { resolveLockEntry } from '../terraform/lock-entry.js';
import { fillingCache } from '../terraform/plugin-cache.js';
import type { FoundRoot } from './roots.js';

interface Resolver {
  host: Host;
  id: string;
  contract: Contract;
  binary: string;
}

/** State records no provider version, so without a lockfile only the operator can say what the baseline is. */
export async function fillBaselines(resolver: Resolver, roots: FoundRoot[]): Promise<void> {
  for (const { provider, current_lock } of targetsOf(resolver.contract)) {
    const unlocked = roots.flatMap(({ path, uses }) =>
      uses.filter((use) => use.provider === provider && !use.entry).map((use) => ({ path, use })),
    );
    if (unlocked.length === 0) continue;
    if (current_lock === undefined) {
      throw new TfwaveError(
        'no-lockfile',
        `No lockfile says which version of ${provider} is in use in ${listed(unlocked.map(({ path }) => path))}.`,
        'State the version that last applied them as change.current_lock, or have `tfwave lock` propose lockfiles as a first change.',
      );
    }
    const { entry } = await resolveRelease(resolver, { provider, candidate_version: current_lock }, []);
    for (const { use } of unlocked) use.entry = entry;
  }
}

/** One exact release of each provider. An amendment that asks for the same keeps it, though a newer one may be out. */
export async function resolveCandidate(
  resolver: Resolver,
  roots: FoundRoot[],
  earlier?: Frozen,
): Promise<Pick<Frozen, 'candidate' | 'platforms'>> {
  const { contract } = resolver;
  const cli = contract.change.candidate_cli;
  if (cli !== undefined) return { candidate: { version: cli, providers: [], cli }, platforms: [] };
  const askedOf = (each: Contract) =>
    canonicalJson([targetsOf(each).map((target) => ({ ...target, current_lock: undefined })), each.change.platforms]);
  if (earlier && askedOf(earlier.contract) === askedOf(contract))
    return { candidate: earlier.candidate, platforms: earlier.platforms };

  const current = [
    ...new Map(
      roots.flatMap(({ uses }) => uses.flatMap(({ entry }) => (entry ? [[entry.text, entry] as const] : []))),
    ).values(),
  ];
  const releases = [];
  for (const target of targetsOf(contract)) releases.push(await resolveRelease(resolver, target, current));
  const providers = releases.map(({ entry }) => entry);
  return {
    candidate: { version: providers[0]?.version ?? '', providers },
    platforms: [...new Set(releases.flatMap(({ platforms }) => platforms))],
  };
}

function resolveRelease({ host, id, contract, binary }: Resolver, target: Target, current: LockEntry[]) {
  const scratch = join(workFolder(host.home, id), 'resolve');
  const signal = cancellation();
  const { provider, candidate_constraint: constraint, candidate_version: version } = target;
  const { engine, change } = contract;
  const place = { binary, engine, env: workerEnvironment(host), scratch, pluginCache: pluginCache(host.home), signal };
  const resolve = async () => {
    await rm(scratch, { recursive: true, force: true });
    await mkdir(scratch, { recursive: true, mode: 0o700 });
    return resolveLockEntry({ ...place, provider, constraint, version, current, platforms: change.platforms });
  };
  return fillingCache(host.home, resolve, signal);
}
