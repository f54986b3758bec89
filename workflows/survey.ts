import { ApplicationFailure } from '@temporalio/workflow';
import { forgetRejectedPlans } from '../domain/campaign/decide-on-gate.js';
import { withdrawExplanations } from '../domain/campaign/gates.js';
import { dependencyLayers, forgetDownstreamPlans, members } from '../domain/campaign/stacks.js';
import type { Direction, StackProgress } from '../domain/campaign/state.js';
import { describeProblems } from '../domain/campaign/waits.js';
import { reviewCampaign, surveyStack } from './activities.js';
import { forEachStack } from './fleet.js';
import type { Run } from './run.js';

export const NO_STATE_AT_ALL = 'no-state';

/** The worker limits how many plans run. A second stack in line for each keeps it from idling between them. */
const QUEUED_PER_SLOT = 2;

/** Plans every stack that has no current plan, then groups the differences of the whole fleet into causes. */
export async function survey(run: Run, direction: Direction): Promise<void> {
  const { state } = run;
  forgetRejectedPlans(state);
  forgetDownstreamPlans(state);
  const stacks = members(state, direction);
  const pending = stacks.filter(({ step, problem }) => step === 'pending' && !problem);
  // Upstream first, so that its secrets are known when a stack that reads them is surveyed.
  for (const layer of dependencyLayers(pending)) {
    await forEachStack(run, layer, state.parallel * QUEUED_PER_SLOT, async (stack) => {
      state.reviewIsStale = true;
      await surveyOne(run, stack);
    });
  }
  if (!state.review && direction === 'forward' && stacks.length > 0 && stacks.every(hasNoState)) {
    // Most likely the wrong checkout or backend. That is bad input, so the id is set free again.
    throw ApplicationFailure.nonRetryable(describeProblems(stacks), NO_STATE_AT_ALL, 'Then start the campaign again.');
  }
  if (state.reviewIsStale || state.review?.direction !== direction) await review(run, direction);
}

const hasNoState = ({ problem }: StackProgress) => problem?.code === 'no-state';

export async function surveyOne(run: Run, stack: StackProgress): Promise<void> {
  const { name, direction } = stack;
  const result = await run.readOnly(() => surveyStack({ campaign: run.campaign, stack: name, direction }));
  stack.problem = result.problem;
  stack.merged = result.merged ?? stack.merged;
  stack.downstream ||= result.readsRemoteState;
  stack.returnPath = result.returnPath ?? (result.problem && !stack.touched ? null : stack.returnPath);
  if (result.problem) stack.step = 'pending';
  else if (result.nothingToApply) stack.step = 'converged';
  else stack.step = 'surveyed';
}

async function review(run: Run, direction: Direction): Promise<void> {
  const { state } = run;
  const stacks = members(state, direction).filter(({ problem }) => direction === 'forward' || !problem);
  const { summary, verdicts, reopened } = await run.readOnly(() =>
    reviewCampaign({
      campaign: run.campaign,
      direction,
      stacks: stacks.map(({ name }) => name),
      explanations: state.explanations.map(({ causes, shown }) => ({ causes, shown })),
    }),
  );
  // A decision that came meanwhile may have changed which stacks take part.
  run.checkpoint();
  if (direction === 'forward') stacks.forEach((stack, index) => (stack.verdict = verdicts[index] ?? null));
  withdrawExplanations(state, reopened);
  state.review = summary;
  state.reviewIsStale = false;
  run.publish();
}
