import { rm } from 'node:fs/promises';
import { TfwaveError } from '../../domain/errors.js';
import { isWholeState, markOf, providerContent } from '../../domain/terraform/state.js';
import { retryIfPatient } from '../boundary.js';
import { readIfThere } from '../files/read-if-there.js';
import type { Session } from '../workspace/session.js';
import type { State, WorkingCopy } from '../workspace/working-copy.js';
import { embeddedState, type MadePlan } from './make-plan.js';

/** The stack's state, unless an apply left a newer one that never reached the backend. A plan would repeat its work. */
export async function stateToPlanOn({ dossier }: Session, copy: WorkingCopy): Promise<State> {
  const state = await copy.state();
  const errored = dossier.applies.at(-1)?.erroredState;
  const unsent = errored && (await readIfThere(errored.path));
  if (!errored || unsent === undefined) return state;
  // A newer serial proves nothing: the apply may have saved part of its work, or a colleague theirs.
  if (isWholeState(unsent) && providerContent(unsent) === providerContent(state.text)) {
    // The evidence keeps its own copy.
    await rm(errored.path);
    return state;
  }
  throw new TfwaveError(
    'errored-state',
    `The last apply recorded its work only in ${errored.path}.`,
    'Send it to the backend with `state push`, or delete it if you have mended the state another way. Then resume.',
  );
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
