import { condition, continueAsNew, workflowInfo } from '@temporalio/workflow';
import type { StartRequest } from '../domain/campaign/start-request.js';
import { type CampaignState, newCampaign } from '../domain/campaign/state.js';
import { openWait } from '../domain/campaign/waits.js';
import { closeCampaign, discardCampaign, freeze, loadEndedCampaign } from './activities.js';
import { Desk } from './desk.js';
import { activityFailure, describeFailure } from './failures.js';
import type { CampaignInput } from './messages.js';
import { Run } from './run.js';
import { runbook } from './runbook.js';
import { NO_STATE_AT_ALL } from './survey.js';

/** Keeps the runbook going between pauses, with the desk hearing decisions beside it. */
export async function campaign(input: CampaignInput): Promise<void> {
  const desk = new Desk();
  const run = await open(input, desk);
  await Promise.race([carryOn(run, desk), desk.serve(run), run.keepPublishing()]);
}

async function open(input: CampaignInput, desk: Desk): Promise<Run> {
  try {
    if ('start' in input) return await begin(input.start, desk);
    // Only the server sets this, so nobody can start a campaign from a state of their own making.
    if ('carried' in input && workflowInfo().continuedFromExecutionRunId)
      return new Run(input.carried, desk, input.receipts);
    return new Run(await loadEndedCampaign({ id: workflowInfo().workflowId }), desk);
  } catch (error) {
    throw activityFailure(error);
  }
}

async function begin(request: StartRequest, desk: Desk): Promise<Run> {
  const { workflowId: id, firstExecutionRunId: nonce } = workflowInfo();
  const { outline, startedBy, surveyOnly } = await freeze({ id, nonce, request });
  const run = new Run(newCampaign({ id, nonce, startedBy, startedAt: Date.now(), surveyOnly }, outline), desk);
  await run.note({
    type: 'started',
    message: `${startedBy.name} began the move of ${outline.provider} to ${outline.version}.`,
  });
  return run;
}

async function carryOn(run: Run, desk: Desk): Promise<void> {
  const { state } = run;
  for (;;) {
    if (run.historyIsLong || state.outcome) await condition(() => desk.isClear);
    if (state.outcome) {
      await closeCampaign({ state });
      // A rollback may have arrived meanwhile.
      await condition(() => desk.isClear);
      if (state.outcome) return run.publishNow();
    } else if (run.historyIsLong) {
      run.publishNow();
      await continueAsNew<typeof campaign>({ carried: state, receipts: run.receipts });
    } else if (state.wait?.kind === 'operator' && state.wait.branch === undefined) {
      await run.attend(state.wait, () => run.historyIsLong);
    } else {
      await run.attempt(() => runbook(run)).catch((error) => pauseOnFailure(state, error));
      run.publish();
    }
  }
}

async function pauseOnFailure(state: CampaignState, error: unknown): Promise<void> {
  const failure = activityFailure(error);
  if (failure.type === NO_STATE_AT_ALL) {
    await discardCampaign({ id: state.id });
    throw failure;
  }
  if (!state.aborting) openWait(state, { kind: 'operator', reason: describeFailure(failure) }, Date.now());
}
