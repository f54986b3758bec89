import { WorkflowNotFoundError } from '@temporalio/client';
import { readJournal } from '../activities/evidence/journal.js';
import { EvidenceStore, evidenceFolder } from '../activities/evidence/store.js';
import { foldersIn } from '../activities/files/folders-in.js';
import { TfwaveError } from '../domain/errors.js';
import type { Link } from './link.js';
import { asTfwaveError } from './published.js';

// What can be told of campaigns while the embedded server is stopped.

export const isNotRunning = (error: unknown): boolean => error instanceof TfwaveError && error.code === 'not-running';

export const campaignsOnDisk = (home: string): Promise<string[]> => foldersIn(evidenceFolder(home));

/** Its journal shows an end, and no rollback that opened it again. */
export async function hasEndedOnDisk(store: EvidenceStore): Promise<boolean> {
  const last = (await readJournal(store)).findLast((entry) => entry.type !== 'decision' || entry.accepted);
  return last?.type === 'ended';
}

export async function isRunning(link: Link, id: string): Promise<boolean> {
  try {
    const { status } = await (await link.client()).workflow.getHandle(id).describe();
    return status.name === 'RUNNING' || status.name === 'CONTINUED_AS_NEW';
  } catch (error) {
    const store = new EvidenceStore(link.settings.home, id);
    // A server that does not know a campaign may not be the one that runs it.
    if (isNotRunning(error) || error instanceof WorkflowNotFoundError)
      return (await store.names('journal')).length > 0 && !(await hasEndedOnDisk(store));
    throw asTfwaveError(error);
  }
}
