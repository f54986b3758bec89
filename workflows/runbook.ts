import { enact } from '../domain/campaign/amendment.js';
import { isAppliedUnmerged, isVerified, members } from '../domain/campaign/stacks.js';
import { AMENDMENT_GATE, type CampaignState, type Outcome } from '../domain/campaign/state.js';
import { listed } from '../domain/wording.js';
import { activityFailure } from './failures.js';
import { passGate } from './gate.js';
import { land, landRemainder } from './landing.js';
import { rollBack } from './roll-back.js';
import { followRunningApplies, rollOut } from './roll-out.js';
import type { Run } from './run.js';
import { soak } from './soak.js';
import { survey } from './survey.js';

/**
 * The whole campaign. Each step passes over what the state shows as done, so after any pause, decision or
 * continue-as-new the runbook simply starts again from the top.
 */
export async function runbook(run: Run): Promise<void> {
  const { state } = run;
  if (state.aborting) return abort(run);
  await followRunningApplies(run);
  if (state.amendment) await amend(run);
  if (state.turningBack.length > 0 || state.rollbackIsOpen) await rollBack(run);
  const outcome = isWhollyRolledBack(state) ? 'rolled-back' : state.reopenedFrom;
  if (outcome) return end(run, outcome);

  await survey(run, 'forward');
  if (state.surveyOnly) {
    run.checkpoint();
    state.surveyOnly = false;
    run.pause('The survey is done, and nothing was applied. Resume to go on to the first gate, or abort.');
  }

  for (const wave of state.waves) {
    // Gate, state backup, apply, second plan and checks.
    await rollOut(run, wave);
    await land(run, wave.name, 'forward');
    await soak(run, wave);
  }
  await landRemainder(run);
  await end(run, 'completed');
}

const isWhollyRolledBack = (state: CampaignState) =>
  state.stacks.some(({ direction }) => direction === 'back') && members(state, 'forward').length === 0;

async function amend(run: Run): Promise<void> {
  const { state } = run;
  if (state.gate?.wave === AMENDMENT_GATE) await passGate(run, AMENDMENT_GATE, state.gate.digest);
  const { amendment } = state;
  if (!amendment || !state.gate?.passed) return;
  enact(state, amendment);
  await run.note({ type: 'amended', message: `${amendment.by.name} changed ${listed(amendment.changes)}.` });
}

async function abort(run: Run): Promise<void> {
  // A worker that cannot follow an apply must not keep the campaign from ending. The stack stays listed as unmerged.
  await followRunningApplies(run).catch(activityFailure);
  await end(run, 'aborted');
}

async function end(run: Run, outcome: Outcome): Promise<void> {
  const { state } = run;
  run.checkpoint();
  const unmerged = state.stacks.filter(isAppliedUnmerged).map(({ name }) => name);
  const skipped = outcome === 'completed' ? state.stacks.filter((stack) => stack.needed && !isVerified(stack)) : [];
  const message = [
    `The campaign is ${outcome}.`,
    ...(skipped.length > 0 ? [`Skipped: ${listed(skipped.map(({ name }) => name))}.`] : []),
    ...(unmerged.length > 0 ? [`Applied but not merged: ${listed(unmerged)}.`] : []),
  ].join(' ');
  Object.assign(state, { outcome, aborting: false, reopenedFrom: undefined, wait: undefined, turningBack: [] });
  await run.note({ type: 'ended', message });
}
