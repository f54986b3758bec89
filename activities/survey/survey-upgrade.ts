import { judgeReturnPath } from '../../domain/return-path.js';
import { judgeByPolicies } from '../checks/policies.js';
import { effectiveApplies, hasChangedRemotely, originOf, type PlanEvidence, type Survey } from '../evidence/dossier.js';
import { tipOf } from '../git/repository.js';
import { readLockfile } from '../hcl/lockfile.js';
import { type Layout, layOut } from '../workspace/layout.js';
import { fingerprintOf } from '../workspace/layout-contents.js';
import type { Session } from '../workspace/session.js';
import { WorkingCopy } from '../workspace/working-copy.js';
import { planAndCompare } from './compare.js';
import { type Draft, finish } from './draft.js';
import { loadPlan, makePlan, storePlan } from './make-plan.js';
import { refuseMockOutputs } from './mock-outputs.js';
import { movePins, sideEffectsOfFixes } from './move-pins.js';
import { requireSameState, stateToPlanOn } from './real-state.js';
import { rehearse } from './rehearse.js';

/** Baseline plan, the one move, candidate plan, attribution, and a rehearsal of the way back. */
export async function surveyUpgrade(session: Session, draft: Draft): Promise<Survey> {
  const { dossier, campaign, stack } = session;
  const copy = new WorkingCopy(session);
  const commit = dossier.surveys.length === 0 ? campaign.frozen.commit : await tipOf(campaign.frozen);

  session.step('baseline init');
  const before = await layOut(session, commit, 'baseline');
  Object.assign(draft, { from: before.from, merged: before.merged && !before.overtaken });
  // After a partial apply the old toolchain may be locked out, and what it would plan is no baseline anyway.
  const earlier = effectiveApplies(dossier).length > 0 ? originOf(dossier)?.baseline : undefined;
  const baseline = earlier
    ? await earlierBaseline(session, before, earlier)
    : await planBaseline(session, copy, before, draft);

  session.step('candidate init');
  const after = await layOut(session, commit, 'candidate');
  const fingerprint = await fingerprintOf(after, campaign.key);
  const to = await movePins(session, copy, after, { locked: baseline.locked, isBuilt: !earlier });
  const state = baseline.state ?? (await stateToPlanOn(session, copy));
  await refuseMockOutputs(session, copy);
  const { made, comparison, volatile } = await planAndCompare(session, copy, baseline, 'forward');
  await requireSameState(copy, state, made);

  const { reads, rehearsed } = await rehearse(session, {
    before,
    after,
    state,
    baseline: draft.baseline,
    candidate: made,
  });
  const judged = judgeReturnPath({ baseline: baseline.plan, candidate: made.plan, oldProviderReads: reads });
  return finish(session, draft, {
    action: 'apply',
    baseline: draft.baseline ? await storePlan(session, draft.baseline) : earlier,
    returnPath: judged === 'restore' && hasChangedRemotely(dossier) ? 'none' : judged,
    findings: [...sideEffectsOfFixes(stack.root, before, after), ...(await judgeByPolicies(session, made))],
    copy,
    layout: after,
    fingerprint,
    state,
    made,
    comparison,
    volatile,
    to,
    rehearsed,
  });
}

async function planBaseline(session: Session, copy: WorkingCopy, layout: Layout, draft: Draft) {
  await copy.build(layout);
  const state = await stateToPlanOn(session, copy);
  draft.baseline = await makePlan(session, copy, 'baseline plan');
  return { ...draft.baseline, stateMoved: false, state, locked: await copy.lockEntries() };
}

async function earlierBaseline(session: Session, { lock }: Layout, evidence: PlanEvidence) {
  const locked =
    lock.kept === 'committed' ? lock.entries : await readLockfile(await session.campaign.store.text(evidence.lockfile));
  return {
    plan: await loadPlan(session, evidence),
    warnings: evidence.warnings,
    stateMoved: true,
    state: undefined,
    locked,
  };
}
