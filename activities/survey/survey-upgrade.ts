import type { Finding } from '../../domain/causes/cause.js';
import { TfwaveError } from '../../domain/errors.js';
import { judgeReturnPath } from '../../domain/return-path.js';
import { providerContent } from '../../domain/terraform/state.js';
import { listed } from '../../domain/wording.js';
import { judgeByPolicies } from '../checks/policies.js';
import { effectiveApplies, originOf, type Survey } from '../evidence/dossier.js';
import { tipOf } from '../git/repository.js';
import { entryForRoot, findLockEntry, type LockEntry, movedProviders } from '../hcl/lockfile.js';
import { lockConstraints, modulesHoldingBack } from '../hcl/move-constraints.js';
import { CommandFailure } from '../terraform/terraform.js';
import { type Layout, layOut } from '../workspace/layout.js';
import { fingerprintOf } from '../workspace/layout-contents.js';
import type { Session } from '../workspace/session.js';
import { WorkingCopy } from '../workspace/working-copy.js';
import { planAndCompare, type Reference } from './compare.js';
import { type Draft, finish } from './draft.js';
import { embeddedState, loadPlan, type MadePlan, makePlan, storePlan } from './make-plan.js';
import { requireSameState, stateToPlanOn } from './real-state.js';
import { oldProviderReads } from './rehearse.js';

/** Baseline plan, one lock entry moved, candidate plan, attribution, and a rehearsal of the way back. */
export async function surveyUpgrade(session: Session, draft: Draft): Promise<Survey> {
  const { dossier, campaign } = session;
  const copy = new WorkingCopy(session);
  const commit = dossier.surveys.length === 0 ? campaign.frozen.commit : await tipOf(campaign.frozen);

  session.step('baseline init');
  const before = await layOut(session, commit, 'baseline');
  Object.assign(draft, { from: before.from, merged: before.merged });
  await copy.build(before);
  const state = await stateToPlanOn(session, copy);
  const lockedBefore = await copy.lockEntries();
  // After a partial apply the old provider may be locked out, and what it would plan is no baseline anyway.
  const earlier = effectiveApplies(dossier).length > 0 ? originOf(dossier)?.baseline : undefined;
  let baseline: Reference;
  if (earlier) baseline = { plan: await loadPlan(session, earlier), warnings: earlier.warnings, stateMoved: true };
  else {
    draft.baseline = await makePlan(session, copy, 'baseline plan');
    baseline = { ...draft.baseline, stateMoved: false };
  }

  session.step('candidate init');
  const after = await layOut(session, commit, 'candidate');
  const fingerprint = await fingerprintOf(after, campaign.key);
  const to = await moveProvider(session, copy, after, lockedBefore);
  const { made, comparison, volatile } = await planAndCompare(session, copy, baseline, 'forward');
  await requireSameState(copy, state, made);

  const { reads, rehearsed } = await rehearse(session, before, draft.baseline, made);
  const judged = judgeReturnPath({ baseline: baseline.plan, candidate: made.plan, oldProviderReads: reads });
  const hasChangedRemotely = effectiveApplies(dossier).some(({ remoteChanges }) => remoteChanges.length > 0);
  return finish(session, draft, {
    action: 'apply',
    baseline: draft.baseline ? await storePlan(session, draft.baseline) : earlier,
    returnPath: judged === 'restore' && hasChangedRemotely ? 'none' : judged,
    findings: [...movedModules(before, after), ...(await judgeByPolicies(session, made))],
    ...{ copy, layout: after, fingerprint, state, made, comparison, volatile, to, rehearsed },
  });
}

/** Only the target's lock entry moves, and that is checked, not assumed. Returns the entry as it will be committed. */
async function moveProvider(
  session: Session,
  copy: WorkingCopy,
  layout: Layout,
  before: LockEntry[],
): Promise<LockEntry> {
  const { contract, candidate, base } = session.campaign.frozen;
  const target = {
    tree: copy.top,
    root: session.stack.root,
    engine: contract.engine,
    provider: contract.change.provider,
  };
  const locked = layout.lock.entry?.version;
  if (layout.merged && layout.lock.kept === 'committed' && locked !== candidate.version) {
    throw new TfwaveError(
      'provider-overtaken',
      `${base} has moved this root on to ${locked}, past ${candidate.version}.`,
      'Skip the stack.',
    );
  }
  try {
    await copy.build(layout, { keepModules: true });
  } catch (error) {
    const [holding] =
      error instanceof CommandFailure ? await modulesHoldingBack({ ...target, version: candidate.version }) : [];
    if (!holding) throw error;
    throw new TfwaveError(
      'module-holds-back',
      `The module ${holding.name} (${[holding.source, holding.version].filter(Boolean).join(' ')}) asks for "${holding.constraint}", which excludes ${candidate.version}.`,
      'Upgrade that module first, or in change.fixes.',
    );
  }
  const after = await copy.lockEntries();
  const moved = movedProviders(before, after, target.provider);
  if (moved.length > 0) {
    throw new TfwaveError(
      'provider-moved',
      `Other providers would move too: ${listed(moved)}.`,
      'Move those in a change of their own first.',
    );
  }
  if (findLockEntry(after, target.provider)?.version !== candidate.version) {
    throw new TfwaveError(
      'provider-not-moved',
      `After init, the lockfile does not hold ${target.provider} ${candidate.version}.`,
      'Skip the stack if it no longer uses that provider.',
    );
  }
  return entryForRoot(candidate, await lockConstraints(target));
}

async function rehearse(session: Session, layout: Layout, baseline: MadePlan | undefined, candidate: MadePlan) {
  const [old, next] = [baseline && embeddedState(baseline.file), embeddedState(candidate.file)];
  if (next === undefined) return { reads: undefined, rehearsed: undefined };
  const rehearsed = providerContent(next);
  // The old provider has just written the very same thing itself, so there is no question to ask.
  const reads =
    (old !== undefined && providerContent(old) === rehearsed) || (await oldProviderReads(session, layout, next));
  return { reads, rehearsed };
}

function movedModules(before: Layout, after: Layout): Finding[] {
  const pinOf = ({ source, version }: { source: string; version?: string | undefined }) =>
    [source, version].filter(Boolean).join(' ');
  const old = new Map(before.config.remoteModules.map((call) => [`${call.file} ${call.name}`, pinOf(call)]));
  return after.config.remoteModules.flatMap((call) => {
    const was = old.get(`${call.file} ${call.name}`);
    if (was === undefined || was === pinOf(call)) return [];
    const summary = `The fixes also upgrade a module, from ${was} to ${pinOf(call)}, so the provider is not the only variable`;
    return [{ kind: 'module-upgrade', severity: 'review', summary, allowable: true }];
  });
}
