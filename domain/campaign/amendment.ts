import { listed } from '../wording.js';
import { objectionTo, presentGate } from './gates.js';
import { type Ruling, redirect, refuse } from './ruling.js';
import { awaitsApply, surveyAgain } from './stacks.js';
import { AMENDMENT_GATE, type Amendment, type CampaignState, type StackProgress, unstarted } from './state.js';

const DIGEST_LENGTH = 20;

const hasLeftTheSurvey = (stack: StackProgress) =>
  stack.touched || stack.merged || !(awaitsApply(stack) || stack.step === 'not-needed' || stack.step === 'skipped');

export const digestOfAmendment = ({ outline }: Amendment): string => outline.frozen.slice(0, DIGEST_LENGTH);

/** The old rules decide. Where they let the author approve, proposing counts as that approval. */
export function propose(state: CampaignState, amendment: Amendment): Ruling {
  const { outline, by } = amendment;
  const started = state.stacks.filter(hasLeftTheSurvey);
  if (started.length > 0 && outline.version !== state.version) {
    return refuse(`The rollout of ${state.version} has begun. Finish it or roll it back, then start a new campaign.`);
  }
  const amended = new Map(outline.stacks.map((stack) => [stack.name, stack]));
  const moved = started.filter(
    ({ name, place, wave }) => amended.get(name)?.place !== place || amended.get(name)?.wave !== wave,
  );
  if (moved.length > 0) {
    return refuse(
      `The rollout has reached ${listed(moved.map(({ name }) => name))}. Keep each in its wave, root, workspace and backend.`,
    );
  }
  state.amendment = amendment;
  state.gate = undefined;
  state.wait = undefined;
  presentGate(state, AMENDMENT_GATE, digestOfAmendment(amendment));
  const approvals = objectionTo(state, AMENDMENT_GATE, by) ? [] : [by];
  const passed = approvals.length >= state.approvals.required;
  Object.assign(state.gate ?? {}, { approvals, passed });
  return redirect(passed ? 'Amended.' : 'The amendment waits for approval under the present contract.');
}

/** Only the stacks whose definition or fixes differ are surveyed again; rules are applied to the plans that exist. */
export function enact(state: CampaignState, { outline }: Amendment): void {
  const before = new Map(state.stacks.map((stack) => [stack.name, stack]));
  const stacks = outline.stacks.map((amended) => {
    const stack = before.get(amended.name);
    if (!stack || stack.step === 'not-needed') return unstarted(amended);
    const differs = stack.definition !== amended.definition;
    Object.assign(stack, amended);
    const canPlanAgain = stack.direction === 'forward' && !stack.merged && stack.problem?.kind !== 'unknown-outcome';
    if (differs && canPlanAgain && stack.step !== 'skipped') surveyAgain(state, stack);
    else if (stack.problem?.kind === 'check') stack.problem = undefined;
    return stack;
  });
  Object.assign(state, outline, { stacks, amendment: undefined, gate: undefined, reviewIsStale: true });
}
