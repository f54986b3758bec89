import type { ApplyResult } from '../activities/rollout/apply-stack.js';
import { awaitsApply } from '../domain/campaign/stacks.js';
import type { StackProgress } from '../domain/campaign/state.js';
import { addNotice } from '../domain/campaign/waits.js';
import { listed } from '../domain/wording.js';
import { applyStack, clearApply, planAgain, runChecks } from './activities.js';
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
    const review = state.gate?.passed ? state.gate.review : undefined;
    if (review === undefined) return 'stop';
    const target = { campaign: run.campaign, stack: stack.name };
    const cleared = await run.readOnly(() => clearApply({ ...target, review, everyStep, justSurveyed: surveys > 0 }));
    const result = cleared.outcome === 'cleared' ? await start(run, stack, cleared.ticket) : cleared;

    switch (result.outcome) {
      case 'ended':
        return result.problem ? 'stop' : undefined;
      case 'inert':
        stack.step = 'converged';
        return;
      case 'changed':
        state.reviewIsStale = true;
        return 'stop';
      case 'not-started':
        break;
      case 'closed':
        await run.delay(result.until, result.reason);
        surveys = 0;
        break;
      case 'stale':
        if (++surveys > MOST_SURVEYS_IN_A_ROW) {
          const message = `Each new plan was out of date before it could be applied: ${result.why}. Resume when the stack is quiet.`;
          stack.problem = { kind: 'apply', code: 'never-started', message };
          return 'stop';
        }
        await surveyOne(run, stack);
        if (!stack.problem && awaitsApply(stack)) break;
        state.reviewIsStale = true;
        return 'stop';
    }
  }
}

async function start(run: Run, stack: StackProgress, ticket: string): Promise<ApplyResult> {
  // An abort that waits behind the approval must be heard first.
  await run.hearEveryone();
  stack.step = 'applying';
  run.publish();
  return followApply(run, stack, ticket);
}

/** Without a ticket it starts nothing. */
export async function followApply(run: Run, stack: StackProgress, ticket?: string): Promise<ApplyResult> {
  const { state } = run;
  const result = await applyStack({ campaign: run.campaign, stack: stack.name, ticket });
  stack.step = result.outcome === 'ended' && !result.problem ? 'applied' : 'surveyed';
  if (result.outcome !== 'ended') return result;
  stack.touched = true;
  stack.problem = result.problem;
  state.outputsChanged ||= result.changesOutputs;
  if (result.filesInCopy.length > 0) {
    addNotice(
      state,
      `${stack.name} wrote the files of ${listed(result.filesInCopy, 3)} in its working copy. Your own next apply writes them in your tree.`,
    );
  }
  return result;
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
