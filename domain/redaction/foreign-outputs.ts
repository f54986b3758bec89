import type { Plan } from '../plan/plan.js';
import { child, childrenOf, type Value } from '../plan/value.js';
import { DISTINCTIVE_LENGTH } from './redactor.js';

const textsIn = (value: Value): string[] => (typeof value === 'string' ? [value] : childrenOf(value).flatMap(textsIn));

/**
 * `terraform_remote_state` drops the marks of sensitive outputs. The secrets of a stack in the campaign are known from
 * its own survey. If the plan reads more states than those, any output that it reads may be a secret.
 */
export function foreignOutputs(plan: Plan, knownStates: number): string[] {
  const read = [...plan.prior.values()].filter(({ type }) => type === 'terraform_remote_state');
  const states = new Set(
    read.map(({ values }) => JSON.stringify([child(values, 'config'), child(values, 'workspace')])),
  );
  if (states.size <= knownStates) return [];
  return read
    .flatMap(({ values }) => textsIn(child(values, 'outputs')))
    .filter((text) => text.length >= DISTINCTIVE_LENGTH);
}
