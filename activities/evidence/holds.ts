import { join } from 'node:path';
import { WorkflowNotFoundError } from '@temporalio/client';
import writeFileAtomic from 'write-file-atomic';
import type { Stack } from '../../domain/contract/resolve-stacks.js';
import { TfwaveError } from '../../domain/errors.js';
import { listed } from '../../domain/wording.js';
import { withFileLock } from '../files/file-lock.js';
import { readIfThere } from '../files/read-if-there.js';
import type { Host } from '../host.js';
import type { Frozen } from './frozen.js';

interface Hold {
  id: string;
  /** Each under its checkout's path and under its remote. Stacks of one root share its lockfile, so the root is what a campaign holds. */
  roots: string[];
}

async function updateHolds({ home }: Host, update: (holds: Hold[]) => Promise<Hold[]>): Promise<void> {
  const path = join(home, 'holds.json');
  await withFileLock(`${path}.lock`, async () => {
    const holds = await update(JSON.parse((await readIfThere(path)) ?? '[]') as Hold[]);
    await writeFileAtomic(path, JSON.stringify(holds), { mode: 0o600 });
  });
}

type Holder = Pick<Frozen, 'id' | 'repository' | 'origin'>;

/** Two checkouts of one remote are one repository. */
const namesOf = ({ repository, origin = repository }: Holder, { root }: Stack) => [
  join(repository, root),
  join(origin, root),
];

/** A hold lasts as long as its workflow runs, so none outlives a campaign that was terminated. */
export const holdStacks = (host: Host, holder: Holder, stacks: Stack[]): Promise<void> =>
  updateHolds(host, async (holds) => {
    const { id } = holder;
    const running = await Promise.all(holds.map((hold) => isRunning(host, hold.id)));
    const others = holds.filter((hold, index) => running[index] && hold.id !== id);
    for (const other of others) {
      const held = new Set(other.roots);
      const contested = stacks
        .filter((stack) => namesOf(holder, stack).some((name) => held.has(name)))
        .map(({ name }) => name);
      if (contested.length === 0) continue;
      throw new TfwaveError(
        'stack-held',
        `The campaign ${other.id} holds ${listed(contested)}.`,
        `Finish that campaign first, or end it with \`tfwave abort ${other.id}\`.`,
      );
    }
    const own = holds.find((hold) => hold.id === id)?.roots ?? [];
    return [...others, { id, roots: [...new Set([...own, ...stacks.flatMap((stack) => namesOf(holder, stack))])] }];
  });

export const releaseStacks = (host: Host, id: string): Promise<void> =>
  updateHolds(host, async (holds) => holds.filter((hold) => hold.id !== id));

async function isRunning({ client }: Host, id: string): Promise<boolean> {
  try {
    return (await client.workflow.getHandle(id).describe()).status.name === 'RUNNING';
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return false;
    throw error;
  }
}
