import { relative } from 'node:path';
import type { Finding } from '../../domain/causes/cause.js';
import { TfwaveError } from '../../domain/errors.js';
import { isWithin } from '../../domain/terraform/files.js';
import { listed } from '../../domain/wording.js';
import type { Pins } from '../evidence/frozen.js';
import { entryForRoot, findLockEntry, type LockEntry, movedProviders } from '../hcl/lockfile.js';
import { lockConstraints, modulesHoldingBack } from '../hcl/move-constraints.js';
import type { Layout } from '../workspace/layout.js';
import type { Session } from '../workspace/session.js';
import type { WorkingCopy } from '../workspace/working-copy.js';

/** Only what the contract names moves, and that is checked, not assumed. Returns the pins as they will be committed. */
export async function movePins(
  session: Session,
  copy: WorkingCopy,
  layout: Layout,
  before: { locked: LockEntry[]; isBuilt: boolean },
): Promise<Pins> {
  const { contract, base } = session.campaign.frozen;
  const { wanted, overtaken } = layout;
  if (overtaken) {
    throw new TfwaveError(
      'provider-overtaken',
      `${base} has moved this root on to ${overtaken}, past the candidate.`,
      'Skip the stack.',
    );
  }
  const inCopy = ({ source, version }: LockEntry) => ({
    tree: copy.top,
    root: relative(copy.top, copy.workingDirectory) || '.',
    engine: contract.engine,
    provider: source,
    version,
  });
  const refuseHoldingBack = async () => {
    const [holding] = (await Promise.all(wanted.providers.map((entry) => modulesHoldingBack(inCopy(entry))))).flat();
    if (!holding) return;
    throw new TfwaveError(
      'module-holds-back',
      `${holding.name} (${pinOf(holding)}) asks for "${holding.constraint}", which excludes the candidate.`,
      'Upgrade that module first, or in change.fixes.',
    );
  };
  // Naming the module says more than the error of an `init` that failed on it.
  await (before.isBuilt ? copy.moveTo(layout) : copy.build(layout)).finally(refuseHoldingBack);

  const after = await copy.lockEntries();
  const moved = movedProviders(before.locked, after, ...wanted.providers.map(({ source }) => source));
  if (moved.length > 0) {
    throw new TfwaveError(
      'provider-moved',
      `Other providers would move too: ${listed(moved)}.`,
      'Move those first, or name them in change.coupled.',
    );
  }
  const lost = wanted.providers.find(({ source, version }) => findLockEntry(after, source)?.version !== version);
  if (lost) {
    throw new TfwaveError(
      'provider-not-moved',
      `After init, the lockfile does not hold ${lost.source} ${lost.version}.`,
      'Skip the stack if it no longer uses that provider.',
    );
  }
  const providers = await Promise.all(
    wanted.providers.map(async (entry) => entryForRoot(entry, await lockConstraints(inCopy(entry)))),
  );
  return { ...wanted, providers };
}

const pinOf = ({ source, version }: { source: string; version?: string | undefined }) =>
  [source, version].filter(Boolean).join(' ');

/** What the fixes bring with them that no plan of this stack shows. */
export function sideEffectsOfFixes(root: string, before: Layout, after: Layout): Finding[] {
  const old = new Map(before.config.remoteModules.map((call) => [`${call.file} ${call.name}`, pinOf(call)]));
  const upgrades = after.config.remoteModules.flatMap((call) => {
    const was = old.get(`${call.file} ${call.name}`) ?? pinOf(call);
    const summary = `The fixes also upgrade a module, from ${was} to ${pinOf(call)}, so the provider is not the only variable`;
    return was === pinOf(call) ? [] : [{ kind: 'module-upgrade', summary }];
  });
  const shared = [...new Set([...before.fixed, ...after.fixed])].filter((path) => !isWithin(root, path)).sort();
  const sharing = shared.map((path) => ({
    kind: 'shared-fix',
    summary: `The fixes change ${path}, which lands with the first wave that reads it: other roots that read it then run it on the old version`,
  }));
  return [...upgrades, ...sharing].map((finding) => ({ ...finding, severity: 'review', allowable: true }));
}
