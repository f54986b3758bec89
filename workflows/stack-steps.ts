import type { ApplyResult } from '../activities/rollout/apply-stack.js';
import { awaitsApply } from '../domain/campaign/stacks.js';
import type { StackProgress } from '../domain/campaign/state.js';
import { applyStack, planAgain, runChecks } from './activities.js';
import type { Run } from './run.js';
import { surveyOne } from './survey.js';

/** A stack that others change faster than it can be planned needs a person. */
const MOST_SURVEYS_IN_A_ROW = 3;

/** Applies the stack's approved plan. A plan that is out of date is made again, and applied only if it is the same. */
export async function applyOne(
  run: Run,
  stack: StackProgress,
  { everyStep }: { everyStep: boolean },
): Promise<'stop' | void> {
  const { state } = run;
  let surveys = 0;
  for (;;) {
    run.checkpoint();
    const review = state.gate?.passed ? state.gate.review : undefined;
    if (review === undefined) return 'stop';
    stack.step = 'applying';
    run.publish();
    const approval = { review, everyStep, justSurveyed: surveys > 0 };
    const result = await applyStack({ campaign: run.campaign, stack: stack.name, approval });
    takeResult(run, stack, result);

    if (result.outcome === 'closed') {
      await run.delay(result.until, result.reason);
      surveys = 0;
    } else if (result.outcome === 'stale' && surveys < MOST_SURVEYS_IN_A_ROW) {
      surveys += 1;
      await surveyOne(run, stack);
      if (stack.problem || !awaitsApply(stack)) {
        state.reviewIsStale = true;
        return 'stop';
      }
    } else {
      if (result.outcome === 'stale') {
        const message = `Each new plan was out of date before it could be applied: ${result.why}. Resume when the stack is quiet.`;
        stack.problem = { kind: 'apply', message };
      }
      return awaitsApply(stack) ? 'stop' : undefined;
    }
  }
}

export async function followApply(run: Run, stack: StackProgress): Promise<void> {
  takeResult(run, stack, await applyStack({ campaign: run.campaign, stack: stack.name }));
}

function takeResult({ state }: Run, stack: StackProgress, result: ApplyResult): void {
  stack.step = result.outcome === 'applied' ? 'applied' : result.outcome === 'inert' ? 'converged' : 'surveyed';
  if (result.outcome === 'changed') state.reviewIsStale = true;
  if (result.outcome === 'failed') stack.problem = result.problem;
  if (result.outcome === 'applied' || result.outcome === 'failed') {
    stack.touched = true;
    state.outputsChanged ||= result.changesOutputs;
  }
}

/** The second plan, then the checks. */
export async function verifyOne(run: Run, stack: StackProgress): Promise<'stop' | void> {
  if (stack.step === 'applied') {
    const { problem, returnPath } = await run.readOnly(() => planAgain({ campaign: run.campaign, stack: stack.name }));
    stack.returnPath = returnPath ?? stack.returnPath;
    stack.problem = problem;
    if (problem) return 'stop';
    stack.step = 'converged';
    run.publish();
  }
  // A stack that turns back before the campaign changed anything in it has nothing to prove.
  const isUnchanged = stack.direction === 'back' && !stack.touched && !stack.merged;
  if (!isUnchanged && (await checkOne(run, stack)) === 'stop') return 'stop';
  stack.step = 'verified';
}

export async function checkOne(run: Run, stack: StackProgress): Promise<'stop' | void> {
  if (!stack.hasChecks) return;
  const { problem } = await run.readOnly(() => runChecks({ campaign: run.campaign, stack: stack.name }));
  stack.problem = problem;
  if (problem) return 'stop';
}
