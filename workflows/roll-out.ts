import { applyOrder, awaitsApply, hasProvenCanary, isVerified, members } from '../domain/campaign/stacks.js';
import type { StackProgress } from '../domain/campaign/state.js';
import { describeProblems } from '../domain/campaign/waits.js';
import type { Wave } from '../domain/contract/resolve-stacks.js';
import { forEachStack } from './fleet.js';
import { passGate, reviewedDigest } from './gate.js';
import type { Run } from './run.js';
import { applyOne, followApply, verifyOne } from './stack-steps.js';
import { survey } from './survey.js';

/** Takes a wave through its gate until each of its stacks is applied and verified. */
export async function rollOut(run: Run, wave: Wave): Promise<void> {
  const { state } = run;
  const stacks = members(state, 'forward', wave.name);
  const width = wave.parallel ?? state.parallel;
  const everyStep = !hasProvenCanary(state, wave.name);

  for (;;) {
    // What is already applied must prove itself before anything more is.
    const unverified = stacks.filter((stack) => !awaitsApply(stack) && !isVerified(stack) && !stack.problem);
    await forEachStack(run, unverified, width, (stack) => verifyOne(run, stack));
    pauseOnProblems(
      run,
      stacks.filter(({ step }) => step !== 'pending'),
    );
    if (stacks.every(isVerified)) return;

    await survey(run, 'forward');
    await passGate(run, wave.name, reviewedDigest(run, wave.name));
    for (const group of applyOrder(state, stacks.filter(awaitsApply), 'forward')) {
      const result = await forEachStack(run, group, width, async (stack) => {
        return (await applyOne(run, stack, { everyStep })) ?? verifyOne(run, stack);
      });
      if (result === 'stop') break;
    }
  }
}

export function pauseOnProblems(run: Run, stacks: StackProgress[]): void {
  const stopped = stacks.filter(({ problem }) => problem);
  if (stopped.length > 0) run.pause(describeProblems(stopped));
}

/** After a fault of the worker, finds out what became of the applies that it was following. Starts none. */
export async function followRunningApplies(run: Run): Promise<void> {
  const applying = run.state.stacks.filter(({ step }) => step === 'applying');
  await forEachStack(run, applying, applying.length, async (stack) => {
    await followApply(run, stack);
  });
}
