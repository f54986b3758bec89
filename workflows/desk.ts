import { condition, setDefaultSignalHandler } from '@temporalio/workflow';
import { propose } from '../domain/campaign/amendment.js';
import { decide } from '../domain/campaign/decide.js';
import type { Decision } from '../domain/campaign/decision-schema.js';
import { type Ruling, refuse } from '../domain/campaign/ruling.js';
import type { Person } from '../domain/campaign/state.js';
import { freezeAmendment, identify } from './activities.js';
import { activityFailure, describeFailure } from './failures.js';
import type { Run } from './run.js';

interface Signal {
  kind: string;
  payload: unknown;
}

/** Takes signals one at a time, in order: who sent it, what the rules say, then the record and the receipt. */
export class Desk {
  private readonly inbox: Signal[] = [];

  constructor() {
    // Every name is heard, so that a mistyped signal is refused on the record instead of waiting unseen.
    setDefaultSignalHandler((kind, payload) => void this.inbox.push({ kind, payload }));
  }

  get isClear(): boolean {
    return this.inbox.length === 0;
  }

  async serve(run: Run): Promise<never> {
    for (;;) {
      await condition(() => !this.isClear);
      for (const signal of this.inbox.slice(0, 1)) await hear(run, signal);
      this.inbox.shift();
    }
  }
}

async function hear(run: Run, { kind, payload }: Signal): Promise<void> {
  const { state } = run;
  const { requestId, by, decision, refusal } = await identify({ id: state.id, nonce: state.nonce, kind, payload });
  const digest = state.wait?.kind === 'approval' ? state.wait.digest : undefined;
  const isRepeat = state.requestIds.includes(requestId);

  let ruling = decision ? decide(state, decision, { by, now: Date.now(), draining: run.draining }) : refuse(refusal);
  if (decision?.kind === 'amend' && ruling.accepted) ruling = await considerAmendment(run, decision, by);
  if (ruling.redirects) run.redirect();

  const { accepted, message } = ruling;
  const reason = decision && 'reason' in decision ? decision.reason : undefined;
  const { name, key } = by;
  await run.note({ type: 'decision', kind, requestId, by: name, key, accepted, message, reason, digest, decision });
  // The first answer to a request stands, so that sending it again cannot make it look refused.
  if (!isRepeat) run.answer({ requestId, accepted, message });
}

async function considerAmendment(run: Run, decision: Decision<'amend'>, by: Person): Promise<Ruling> {
  const { requestId, contract, fixesCommit, answers } = decision;
  run.answer({ requestId, accepted: null, message: 'Freezing the amended contract.' });
  try {
    const { outline, changes } = await freezeAmendment({ campaign: run.campaign, contract, fixesCommit });
    if (run.state.wait?.id !== answers)
      return refuse('The campaign went on meanwhile. Amend it again at its next wait.');
    return propose(run.state, { outline, changes, by });
  } catch (error) {
    return refuse(describeFailure(activityFailure(error)));
  }
}
