import type { EvidenceStore } from '../evidence/store.js';

/** What tfwave has done about one branch. Each step is written before it is taken, or can be found again. */
export interface BranchRecord {
  date: number;
  /** The commits that tfwave has put on the branch. Any other at its head is a person's, and is left alone. */
  commits: string[];
  /** It is offered for a merge, and has neither landed nor been dropped. */
  waiting?: boolean;
  /** The pull request that waits, with a hash of the text that tfwave last gave it. */
  request?: { number: number; text?: string | undefined } | undefined;
}

const FOLDER = 'branches';
const nameOf = (branch: string) => `${FOLDER}/${branch.split('/').at(-1)}`;

export const branchOf = (id: string, name: string): string => `tfwave/${id}/${name}`;

export const readRecord = (store: EvidenceStore, branch: string) => store.read<BranchRecord>(nameOf(branch));

export async function updateRecord(store: EvidenceStore, branch: string, change: Partial<BranchRecord>): Promise<void> {
  await store.write(nameOf(branch), { date: Date.now(), commits: [], ...(await readRecord(store, branch)), ...change });
}

export async function waitingBranches(store: EvidenceStore): Promise<string[]> {
  const branches = (await store.names(FOLDER)).map((name) => branchOf(store.id, name.slice(FOLDER.length + 1)));
  const records = await Promise.all(branches.map((branch) => readRecord(store, branch)));
  return branches.filter((_, index) => records[index]?.waiting);
}
