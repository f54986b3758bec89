import type { Comparison } from '../../domain/attribution/comparison.js';
import { sameState } from '../../domain/terraform/state.js';
import { listed } from '../../domain/wording.js';
import { effectiveApplies, originOf, type Survey } from '../evidence/dossier.js';
import { tipOf } from '../git/repository.js';
import { type CommandFailure, isConfigurationFault } from '../terraform/terraform.js';
import { type Layout, layOut } from '../workspace/layout.js';
import { fingerprintOf } from '../workspace/layout-contents.js';
import type { Session } from '../workspace/session.js';
import { type State, WorkingCopy } from '../workspace/working-copy.js';
import { knownVolatile, planAndCompare } from './compare.js';
import { type Draft, finish, Stopped } from './draft.js';
import { describeErrors } from './failure.js';
import { loadPlan } from './make-plan.js';
import { refuseMockOutputs } from './mock-outputs.js';
import { requireSameState, stateToPlanOn } from './real-state.js';
import { oldToolchainReads } from './rehearse.js';

/** What the old toolchain plans now and did not plan at the baseline. */
export const beyondBaseline = ({ changes, outputs }: Comparison): string[] =>
  [...changes, ...outputs]
    .filter(({ origin }) => origin !== 'drift')
    .map(({ action, address }) => `${action} ${address}`);

/**
 * Plans with the old toolchain at the head of the base branch, so that a colleague's later work stays. Undefined for a
 * stack that never had a baseline, and so has nothing to return to.
 */
export async function surveyReturn(session: Session, draft: Draft): Promise<Survey | undefined> {
  const { dossier, campaign } = session;
  const baseline = originOf(dossier)?.baseline;
  if (!baseline) return undefined;

  session.step('inverse plan');
  const copy = new WorkingCopy(session);
  const layout = await layOut(session, await tipOf(campaign.frozen), 'baseline');
  Object.assign(draft, { from: layout.from, merged: layout.merged && !layout.overtaken });
  const wasApplied = effectiveApplies(dossier).length > 0;
  if (layout.overtaken && !wasApplied) return undefined;
  if (layout.overtaken) {
    const message = `${campaign.frozen.base} has since moved this root on to ${layout.overtaken}, and a rollback would undo that too. Skip the stack to leave it there.`;
    throw new Stopped('inverse plan', { kind: 'no-way-back', message });
  }
  const setUp = async (side: Layout) => {
    const fingerprint = await fingerprintOf(side, campaign.key);
    await copy.build(side);
    return {
      copy,
      layout: side,
      fingerprint,
      state: await stateToPlanOn(session, copy),
      returnPath: null,
      findings: [],
    };
  };

  let found: Awaited<ReturnType<typeof setUp>>;
  let planned: Awaited<ReturnType<typeof planAndCompare>>;
  try {
    found = await setUp(layout);
    await refuseMockOutputs(session, copy);
    const reference = { plan: await loadPlan(session, baseline), warnings: baseline.warnings, stateMoved: true };
    planned = await planAndCompare(session, copy, reference, 'back');
  } catch (error) {
    const backup = effectiveApplies(dossier)[0]?.backup;
    if (!backup || !isConfigurationFault(error)) throw error;
    // If it fails on the backup too, the code is at fault and not the state.
    if (!(await oldToolchainReads(session, layout, await campaign.store.text(backup)))) throw error;
    // An old CLI may not even be able to replace the state, so the toolchain that wrote it does.
    found = await setUp(await layOut(session, layout.commit, 'candidate'));
    requireRestorable(session, found.state, error);
    return finish(session, draft, { ...found, action: 'restore', volatile: knownVolatile(session) });
  }

  await requireSameState(copy, found.state, planned.made);
  const differences = beyondBaseline(planned.comparison);
  if (differences.length > 0 && !wasApplied && !layout.merged) {
    const message = `The campaign applied nothing here, but the old toolchain no longer plans as at the baseline: ${listed(differences)}. Someone else changed that. Resume once it is mended, or skip the stack to record it.`;
    throw new Stopped('inverse plan', { kind: 'second-plan', message });
  }
  return finish(session, draft, { ...found, ...planned, action: differences.length > 0 ? 'apply' : 'none' });
}

/** A backup serves only if nothing remote changed, and nobody but the campaign has written the state since. */
function requireRestorable(session: Session, { mark }: State, failure: CommandFailure): void {
  const applies = effectiveApplies(session.dossier);
  const changed = applies.flatMap(({ remoteChanges }) =>
    remoteChanges.map(({ action, address }) => `${address} (${action})`),
  );
  const isOurs = applies.every(({ after }, index) => sameState(after, applies[index + 1]?.before ?? mark));
  if (changed.length === 0 && isOurs) return;
  const why =
    changed.length > 0
      ? `the apply changed real objects, which a backup would not know of: ${listed(changed)}`
      : 'the state is no longer what the campaign wrote, and a restore would undo what someone else did';
  const backup = applies[0] && session.campaign.store.pathOf(applies[0].backup);
  throw new Stopped('inverse plan', {
    kind: 'no-way-back',
    message: `There is no way back. The old provider cannot plan on this state, and the backup is not restored because ${why}.\n${describeErrors(session.redactAll(failure.diagnostics))}\nThe state from before the upgrade is ${backup}. Repair it by hand and resume, or skip the stack to record that it stays on the new provider.`,
  });
}
