import { counted, listed } from '../wording.js';
import type { Decision } from './decision-schema.js';
import { objectionTo, rulesOfGate, samePerson, unexplained, withdrawExplanations } from './gates.js';
import { accept, type Ruling, redirect, refuse } from './ruling.js';
import { members, surveyAgain } from './stacks.js';
import { AMENDMENT_GATE, type CampaignState, type Person, ROLLBACK_GATE } from './state.js';
import { openWait } from './waits.js';

export function decideOnGate(
  state: CampaignState,
  decision: Decision<'explain' | 'withdraw' | 'approve' | 'reject'>,
  { by, now }: { by: Person; now: number },
): Ruling {
  if (decision.kind === 'explain') return explain(state, decision, by, now);
  if (decision.kind === 'withdraw') return withdraw(state, decision.causes);
  const { gate, wait } = state;
  if (!gate || wait?.kind !== 'approval')
    return refuse('No gate is open. The status says what the campaign waits for.');

  if (decision.kind === 'reject') {
    gate.approvals = [];
    if (gate.wave === AMENDMENT_GATE) state.amendment = undefined;
    else state.rejected = gate.wave;
    const reason = `${by.name} rejected the gate of ${gate.wave}: ${decision.reason}`;
    openWait(state, { kind: 'operator', reason }, now);
    return redirect('Rejected. The campaign is paused for the operator.');
  }

  if (decision.digest.toLowerCase() !== gate.digest) {
    return refuse(`That is not the digest of the open gate (${gate.wave}). Read its status and causes again.`);
  }
  const open = unexplained(state, gate.wave);
  if (open.length > 0) {
    return refuse(
      `${gate.wave} has ${counted(open.length, 'unexplained cause')}: ${listed(open)}. Explain each first.`,
    );
  }
  const objection = objectionTo(state, gate.wave, by);
  if (objection) return refuse(objection);
  if (gate.approvals.some((earlier) => samePerson(earlier, by))) {
    return refuse(`${by.name} has already approved this gate. Ask another approver.`);
  }
  gate.approvals.push(by);
  const missing = rulesOfGate(state, gate.wave).required - gate.approvals.length;
  if (missing > 0) return accept(`Approval recorded. ${gate.wave} needs ${missing} more.`);
  gate.passed = true;
  state.wait = undefined;
  return accept(`${gate.wave} is approved.`);
}

function explain(state: CampaignState, decision: Decision<'explain'>, by: Person, now: number): Ruling {
  const { review } = state;
  if (!review) return refuse('The survey has not finished, so there is nothing to explain yet.');
  const needsOf = new Map(review.causes.map(({ id, needs }) => [id, needs]));
  const causes = [...new Set(decision.causes.map((id) => id.toLowerCase()))];
  const needing = (needs: string | undefined) => causes.filter((id) => needsOf.get(id) === needs);
  const allowBlocked = decision.allowBlocked ?? false;

  if (needing(undefined).length > 0) {
    return refuse(`There is no cause ${listed(needing(undefined))}. Take the ids from \`tfwave causes ${state.id}\`.`);
  }
  if (needing('fix').length > 0) {
    return refuse(
      `${listed(needing('fix'))} cannot be allowed. Mend it and resume, amend the contract, or skip the stack.`,
    );
  }
  if (!allowBlocked && needing('allow-blocked').length > 0) {
    return refuse(
      `${listed(needing('allow-blocked'))} is blocked. If you do want it, explain it with --allow-blocked.`,
    );
  }
  withdrawExplanations(state, causes);
  state.explanations.push({ causes, by: by.name, at: now, reason: decision.reason, allowBlocked, shown: review.ref });
  return accept(`Explained ${listed(causes)}.`);
}

function withdraw(state: CampaignState, ids: string[]): Ruling {
  const explained = new Set(state.explanations.flatMap(({ causes }) => causes));
  const causes = ids.map((id) => id.toLowerCase());
  const strangers = causes.filter((id) => !explained.has(id));
  if (strangers.length > 0) return refuse(`${listed(strangers)} has no explanation to withdraw.`);
  withdrawExplanations(state, causes);
  const { gate } = state;
  const message = `Withdrew the explanation of ${listed(causes)}.`;
  if (!gate || unexplained(state, gate.wave).length === 0) return accept(message);
  const wasPassed = gate.passed;
  gate.approvals = [];
  gate.passed = false;
  return wasPassed
    ? redirect(`${message} No more applies of ${gate.wave} start until it is approved again.`)
    : accept(message);
}

/** People reject a gate in order to mend something, so the wave is surveyed afresh when the campaign goes on. */
export function forgetRejectedPlans(state: CampaignState): void {
  const wave = state.rejected;
  if (wave === undefined) return;
  state.rejected = undefined;
  const stacks = wave === ROLLBACK_GATE ? members(state, 'back') : members(state, 'forward', wave);
  for (const stack of stacks) if (stack.step === 'surveyed') surveyAgain(state, stack);
}
