import { canonicalJson, sha256 } from '../../domain/hashes.js';
import { tipOf } from '../git/repository.js';
import { layOut } from './layout.js';
import { type Fingerprint, fingerprintOf } from './layout-contents.js';
import type { Session } from './session.js';
import type { Side } from './trees.js';
import { WorkingCopy } from './working-copy.js';

export const hashOfInputs = ({ inputs }: Pick<Fingerprint, 'inputs'>): string => sha256(canonicalJson(inputs));

/** The toolchain that the stack's last survey was heading for. */
const sideOf = ({ dossier }: Session): Side =>
  dossier.surveys.at(-1)?.direction === 'back' ? 'baseline' : 'candidate';

/** A working copy at the head of the base branch. The one that is there is kept if it still is that, or `keep` says so. */
export async function currentCopy(
  session: Session,
  keep?: (copy: WorkingCopy) => Promise<boolean>,
): Promise<WorkingCopy> {
  const side = sideOf(session);
  const copy = new WorkingCopy(session);
  const layout = await layOut(session, await tipOf(session.campaign.frozen), side);
  const inputs = hashOfInputs(await fingerprintOf(layout, session.campaign.key));
  const stamp = await copy.reopen();
  if (stamp?.side === side && (stamp.inputs === inputs || (await keep?.(copy)))) {
    await copy.relink(layout);
  } else {
    await copy.build(layout, { keepModules: stamp !== undefined });
    await copy.stamp({ inputs });
  }
  return copy;
}
