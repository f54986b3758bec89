import { applyOrder, isVerified, members, surveyAgain, takesPart } from '../domain/campaign/stacks.js';
import { ROLLBACK_GATE, type StackProgress } from '../domain/campaign/state.js';
import { describeProblems } from '../domain/campaign/waits.js';
import { beginRollback } from './activities.js';
import { forEachStack } from './fleet.js';
import { passGate, reviewedDigest } from './gate.js';
import { land, takeBackBranches } from './landing.js';
import { pauseOnProblems } from './roll-out.js';
import type { Run } from './run.js';
import { applyOne, verifyOne } from './stack-steps.js';
import { survey } from './survey.js';

/** The runbook in reverse, with the old toolchain. A stack that cannot return holds no other back. */
export async function rollBack(run: Run): Promise<void> {
  const { state } = run;
  if (state.turningBack.length > 0) await turnBack(run);
  const stacks = members(state, 'back');
  const ableTo = (...steps: StackProgress['step'][]) =>
    stacks.filter((stack) => !stack.problem && steps.includes(stack.step));

  for (;;) {
    // After a failed apply nobody knows what the stacks upstream of it may safely lose.
    pauseOnProblems(
      run,
      stacks.filter(({ step }) => step === 'surveyed'),
    );
    await survey(run, 'back');
    const planned = ableTo('surveyed');
    if (planned.length === 0) break;
    await passGate(run, ROLLBACK_GATE, reviewedDigest(run, ROLLBACK_GATE));
    for (const group of applyOrder(state, planned, 'back')) {
      const result = await forEachStack(run, group, state.parallel, (stack) =>
        applyOne(run, stack, { everyStep: true }),
      );
      if (result === 'stop') break;
    }
  }
  await forEachStack(run, ableTo('applied', 'converged'), state.parallel, async (stack) => {
    await verifyOne(run, stack);
  });

  for (const stack of ableTo('verified')) if (!stack.merged) stack.step = 'landed';
  await land(run, 'revert', 'back');
  pauseOnProblems(run, stacks);
  for (const stack of stacks.filter(({ step }) => step !== 'landed').filter(isVerified)) {
    const message = `Its root, ${stack.root}, also serves a stack that stays on the new provider, so the root is not reverted. Skip it to record that.`;
    stack.problem = { kind: 'no-way-back', message };
  }
  pauseOnProblems(run, stacks);
  run.checkpoint();
  state.rollbackIsOpen = false;
  if (!state.reopenedFrom && members(state, 'forward').length > 0) {
    run.pause('The rollback is done. Resume to go on with the other stacks, roll them back too, or abort.');
  }
}

async function turnBack(run: Run): Promise<void> {
  const { state } = run;
  const names = new Set(state.turningBack);
  const stacks = state.stacks.filter(({ name }) => names.has(name));
  const inDoubt = stacks.filter(({ problem }) => problem?.kind === 'unknown-outcome');
  if (inDoubt.length > 0) run.pause(`The rollback goes on once this is resolved.\n${describeProblems(inDoubt)}`);

  await takeBackBranches(run);
  const leaving = state.stacks.filter(
    (stack) => names.has(stack.name) || (takesPart(stack, 'back') && stack.step !== 'landed'),
  );
  const changed = leaving.filter(({ touched, merged }) => touched || merged).map(({ name }) => name);
  await beginRollback({ campaign: run.campaign, stacks: leaving.map(({ name }) => name), changed });
  for (const stack of stacks) {
    stack.direction = 'back';
    surveyAgain(state, stack);
  }
  state.turningBack = state.turningBack.filter((name) => !names.has(name));
  state.rollbackIsOpen = true;
  state.gate = undefined;
  run.publish();
}
