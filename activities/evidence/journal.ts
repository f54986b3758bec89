import type { JournalEntry } from '../../domain/campaign/journal.js';
import { fewAtATime } from '../files/file-sources.js';
import type { EvidenceStore } from './store.js';

/** Named by position, so that writing an entry again after a crash adds nothing. */
export const writeJournalEntry = (store: EvidenceStore, index: number, entry: JournalEntry): Promise<void> =>
  store.write(`journal/${String(index).padStart(8, '0')}`, entry);

export async function readJournal(store: EvidenceStore): Promise<JournalEntry[]> {
  const entries = await fewAtATime.map(await store.names('journal'), (name) => store.read<JournalEntry>(name));
  return entries.filter((entry) => entry !== undefined);
}
