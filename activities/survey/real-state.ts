import { existsSync } from 'node:fs';
import { TfwaveError } from '../../domain/errors.js';
import { markOf } from '../../domain/terraform/state.js';
import { retryIfPatient } from '../boundary.js';
import type { Session } from '../workspace/session.js';
import type { State, WorkingCopy } from '../workspace/working-copy.js';
import { embeddedState, type MadePlan } from './make-plan.js';

/** The stack's state, unless an apply left a newer one that never reached the backend. A plan would repeat its work. */
export async function stateToPlanOn({ dossier }: Session, copy: WorkingCopy): Promise<State> {
  const state = await copy.state();
  const last = dossier.applies.at(-1);
  if (last?.erroredState && existsSync(last.erroredState.path) && state.mark.content === last.before.content) {
    throw new TfwaveError(
      'errored-state',
      `The last apply recorded its work only in ${last.erroredState.path}.`,
      'Send it to the backend with `state push`, or delete it if you have mended the state another way. Then resume.',
    );
  }
  return state;
}

/** Two plans tell the upgrade's effect only if they saw one state. */
export async function requireSameState(copy: WorkingCopy, { mark }: State, made: MadePlan): Promise<void> {
  const embedded = embeddedState(made.file);
  const seen = embedded === undefined ? (await copy.state()).mark : markOf(embedded);
  if (seen?.serial === mark.serial && seen.lineage === mark.lineage) return;
  const message = 'Someone wrote the state while it was being surveyed.';
  retryIfPatient(message);
  throw new TfwaveError('state-moving', message, 'Resume when the stack is quiet.');
}
