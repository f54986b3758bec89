import { rm } from 'node:fs/promises';
import { foldersIn } from '../files/folders-in.js';
import { workFolder } from '../host.js';
import type { Dossier } from './dossier.js';
import { EvidenceStore } from './store.js';

export interface Pruned {
  id: string;
  folder: string;
  /** Why the folder stays; null when it is cleared. */
  kept: string | null;
}

/** Only working copies go. Evidence, and with it every state backup, is in another folder. */
export async function prune(
  home: string,
  isRunning: (id: string) => Promise<boolean>,
  { dryRun }: { dryRun: boolean },
): Promise<Pruned[]> {
  const pruned: Pruned[] = [];
  for (const id of await foldersIn(workFolder(home, '.'))) {
    const folder = workFolder(home, id);
    const kept = (await isRunning(id)) ? 'the campaign has not ended' : await openApply(new EvidenceStore(home, id));
    if (!kept && !dryRun) await rm(folder, { recursive: true, force: true });
    pruned.push({ id, folder, kept });
  }
  return pruned;
}

/** An apply outlives a terminated workflow, and may leave the only copy of a state in its folder. */
async function openApply(store: EvidenceStore): Promise<string | null> {
  for (const name of await store.names('stacks')) {
    const dossier = await store.read<Dossier>(name);
    const last = dossier?.applies.at(-1);
    if (dossier && last && last.outcome === undefined) return `the apply of ${dossier.stack} has no recorded end`;
  }
  return null;
}
