import type { Needs } from '../causes/cause.js';
import { members } from './stacks.js';
import { AMENDMENT_GATE, type CampaignState, type Person, ROLLBACK_GATE } from './state.js';

export const samePerson = (a: Person, b: Person): boolean =>
  a.name.toLowerCase() === b.name.toLowerCase() || (a.key !== undefined && a.key === b.key);

/** Ids of the causes that keep the wave's gate shut. */
export function unexplained(state: CampaignState, wave: string): string[] {
  const allowed = new Map<string, boolean>();
  for (const { causes, allowBlocked } of state.explanations) for (const id of causes) allowed.set(id, allowBlocked);
  const isSettled = (id: string, needs: Needs) =>
    needs === 'nothing' ||
    (needs === 'explanation' && allowed.has(id)) ||
    (needs === 'allow-blocked' && allowed.get(id) === true);
  return (state.review?.causes ?? [])
    .filter(({ id, needs, waves }) => waves.includes(wave) && !isSettled(id, needs))
    .map(({ id }) => id);
}

export function withdrawExplanations(state: CampaignState, ids: string[]): void {
  const withdrawn = new Set(ids);
  state.explanations = state.explanations
    .map((explanation) => ({ ...explanation, causes: explanation.causes.filter((id) => !withdrawn.has(id)) }))
    .filter(({ causes }) => causes.length > 0);
}

/** Approvals stay for as long as the digest does and nothing in the wave is unexplained. */
export function presentGate(state: CampaignState, wave: string, digest: string): boolean {
  const { gate } = state;
  const sameWave = gate?.wave === wave;
  if (sameWave && gate.digest === digest && unexplained(state, wave).length === 0) return gate.passed;
  const previous = sameWave ? (gate.digest === digest ? gate.previous : gate.review) : undefined;
  state.gate = { wave, digest, review: state.review?.ref, previous, approvals: [], passed: false };
  return false;
}

/** One on-call person passes a rollback's gate, whatever the contract asks of the others. */
export const rulesOfGate = (state: CampaignState, wave: string): { required: number; from: string[] } =>
  wave === ROLLBACK_GATE ? { required: 1, from: [] } : state.approvals;

/** Why this person's approval does not count at the gate, if it does not. */
export function objectionTo(state: CampaignState, wave: string, person: Person): string | undefined {
  const { required, from } = rulesOfGate(state, wave);
  if ((from.length > 0 || required > 1) && person.key === undefined) {
    return 'The contract asks for particular or several approvers, and without a signature a name is only a claim. Give the worker an allowed-signers file (docs/security.md), then approve again.';
  }
  if (from.length === 0) return undefined;
  if (!from.some((name) => samePerson({ name }, person))) {
    return `${person.name} is not an approver of this campaign. Ask one of: ${from.join(', ')}.`;
  }
  const author = wave === AMENDMENT_GATE ? state.amendment?.by : state.startedBy;
  if (author && samePerson(author, person)) {
    return `${person.name} ${wave === AMENDMENT_GATE ? 'proposed this amendment' : 'started this campaign'} and cannot approve it. Ask another approver.`;
  }
  return undefined;
}

/** Stacks of the gate's wave that could not be surveyed for a reason outside their code. */
export const unsurveyed = (state: CampaignState, wave: string) =>
  members(state, 'forward', wave).filter((stack) => stack.problem?.kind === 'survey');
