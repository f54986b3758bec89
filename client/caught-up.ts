import { join } from 'node:path';
import { readIfThere } from '../activities/files/read-if-there.js';
import { cliPins } from '../activities/hcl/cli-pins.js';
import { findLockEntry, readLockfile } from '../activities/hcl/lockfile.js';
import { LOCKFILE } from '../domain/terraform/files.js';
import { compareVersions } from '../domain/versions.js';
import type { Roster } from './status.js';

/** Whether a checkout runs a root on what a campaign moved it to, or on something later. */
export async function hasCaughtUp(
  tree: string,
  root: string,
  { candidate, engine }: Pick<Roster, 'candidate' | 'engine'>,
): Promise<boolean> {
  if (candidate.cli) {
    const [pin] = await cliPins({ tree, root, engine });
    return pin?.version !== undefined && compareVersions(pin.version, candidate.cli) >= 0;
  }
  const lockfile = join(tree, root, LOCKFILE);
  const entries = await readLockfile((await readIfThere(lockfile)) ?? '', lockfile);
  // A root may use only some of the providers that move together.
  const leads = candidate.providers.flatMap(({ source, version }) => {
    const entry = findLockEntry(entries, source);
    return entry ? [compareVersions(entry.version, version)] : [];
  });
  return leads.length > 0 && leads.every((lead) => lead >= 0);
}
