import { counted, listed } from '../wording.js';
import { decideOnGate } from './decide-on-gate.js';
import type { Decision } from './decision-schema.js';
import { rollbackScope } from './rollback-scope.js';
import { accept, type Ruling, redirect, refuse } from './ruling.js';
import { awaitsApply, canTurnBack, surveyAgain, takesPart } from './stacks.js';
import type { CampaignState, Person, StackProgress } from './state.js';
import { openWait } from './waits.js';

export interface Moment {
  by: Person;
  now: number;
  /** Work that started before a pause is still running. */
  draining: boolean;
}

/** Rules on one decision and, if it is accepted, changes the state. An amendment is only admitted here. */
export function decide(state: CampaignState, decision: Decision, moment: Moment): Ruling {
  if (state.requestIds.includes(decision.requestId)) {
    return refuse(`Request ${decision.requestId} was already decided. A new decision needs a new requestId.`);
  }
  state.requestIds.push(decision.requestId);
  if (decision.kind === 'rollback') return rollBack(state, decision);
  if (decision.kind === 'resume') return resume(state, decision);
  if (state.outcome) return refuse(`The campaign has ended: it is ${state.outcome}.`);
  if (state.aborting) return refuse('The campaign is being aborted.');
  const late = lateness(state, decision);
  if (late) return late;

  switch (decision.kind) {
    case 'pause':
      if (state.wait?.kind === 'operator') return accept('The campaign is already paused.');
      openWait(state, { kind: 'operator', reason: withReason(`Paused by ${moment.by.name}`, decision) }, moment.now);
      return redirect('Pausing. Running applies finish, and no more start.');
    case 'abort':
      state.aborting = true;
      state.wait = undefined;
      return redirect('Aborting. Running applies finish, and no more start.');
    case 'skip':
    case 'resolve':
    case 'amend':
      if (moment.draining) return refuse('Work is still running. Try again once the campaign has come to rest.');
      return decision.kind === 'amend' ? accept('Admitted.') : decideOnStack(state, decision);
    default:
      return decideOnGate(state, decision, moment);
  }
}

const withReason = (text: string, { reason }: { reason?: string | undefined }) =>
  reason ? `${text}: ${reason}` : `${text}.`;

function lateness({ wait }: CampaignState, decision: Decision): Ruling | undefined {
  if (!('answers' in decision) || decision.answers === undefined || decision.answers === wait?.id) return undefined;
  const now = wait ? `now waits at ${wait.id}` : 'is running and waits for no one';
  return refuse(`This answers ${decision.answers}, but the campaign ${now}. Read the status, then decide again.`);
}

function resume(state: CampaignState, decision: Decision<'resume'>): Ruling {
  if (state.aborting || (state.outcome && state.outcome !== 'completed')) return refuse('The campaign has ended.');
  const failed = state.stacks.filter((stack) => stack.problem && stack.step !== 'skipped');
  const { wait } = state;
  // A merge may be noticed just before the resume that was meant to point at it.
  if (!wait || (wait.kind === 'approval' && failed.length === 0)) return accept('Nothing is paused.');
  if (decision.answers === undefined)
    return refuse(`The campaign now waits at ${wait.id}. Resume again to answer that.`);
  const late = lateness(state, decision);
  if (late) return late;
  const unknown = failed.find((stack) => stack.problem?.kind === 'unknown-outcome');
  if (unknown) {
    return refuse(
      `Nobody knows how the apply of ${unknown.name} ended. Look at it, then resolve it with --applied or --replan.`,
    );
  }
  for (const stack of failed) retry(state, stack);
  state.wait = undefined;
  return redirect(failed.length > 0 ? `Retrying ${listed(failed.map(({ name }) => name))}.` : 'Resumed.');
}

function retry(state: CampaignState, stack: StackProgress): void {
  const needsNewPlan =
    awaitsApply(stack) || (stack.direction === 'back' && stack.problem?.kind === 'second-plan' && stack.touched);
  if (needsNewPlan) surveyAgain(state, stack);
  stack.problem = undefined;
}

function decideOnStack(state: CampaignState, decision: Decision<'skip' | 'resolve'>): Ruling {
  const stack = state.stacks.find(({ name }) => name === decision.stack);
  if (!stack) return refuse(`The campaign has no stack ${decision.stack}. The status lists its stacks.`);
  const comesBack =
    decision.kind === 'resolve' && stack.step === 'skipped' && stack.direction === 'forward' && !stack.merged;
  if (!takesPart(stack, stack.direction) && !comesBack) return refuse(`${stack.name} is out of the campaign already.`);
  if (stack.step === 'applying') return refuse(`The apply of ${stack.name} may still be running. Resume first.`);
  if (stack.step === 'landed' && !stack.problem) return refuse(`${stack.name} is done. Roll it back to undo that.`);

  const answersThePause =
    stack.problem !== undefined || state.wait?.kind !== 'operator' || state.wait.branch !== undefined;
  if (decision.kind === 'skip') {
    stack.step = 'skipped';
    state.reviewIsStale = true;
  } else if (decision.outcome === 'replan') {
    surveyAgain(state, stack);
  } else if (
    stack.problem?.kind === 'unknown-outcome' ||
    (stack.problem?.kind === 'apply' && stack.problem.code !== 'never-started')
  ) {
    stack.step = 'applied';
  } else {
    return refuse(`No apply of ${stack.name} is in doubt, so it cannot be declared applied.`);
  }
  stack.problem = undefined;
  // A pause that a person asked for lasts until a person resumes.
  if (answersThePause) state.wait = undefined;
  if (decision.kind === 'resolve') {
    return redirect(`${stack.name} ${stack.step === 'applied' ? 'gets its second plan' : 'is surveyed again'}.`);
  }
  return redirect(stack.touched ? `${stack.name} stays as the campaign left it.` : `${stack.name} is left out.`);
}

function rollBack(state: CampaignState, decision: Decision<'rollback'>): Ruling {
  if (state.aborting) return refuse('The campaign is being aborted. Roll back once it has ended.');
  const scope = rollbackScope(state.stacks, decision, canTurnBack);
  if (typeof scope === 'string') return refuse(scope);
  state.turningBack = [...new Set([...state.turningBack, ...scope.map(({ name }) => name)])];
  state.reopenedFrom ??= state.outcome;
  state.outcome = undefined;
  state.amendment = undefined;
  state.wait = undefined;
  return redirect(`Rolling back ${counted(scope.length, 'stack')}. Nothing is applied before you approve its plan.`);
}
