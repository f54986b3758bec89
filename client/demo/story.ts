import { TfwaveError } from '../../domain/errors.js';
import type { CampaignStatus } from '../status.js';
import type { Tfwave } from '../tfwave.js';
import type { Stage } from './stage.js';

const ID = 'demo';

const REASONS = {
  drift: 'The page was deleted by mistake, and should come back',
  upgrade: 'Only the format of the state changes, and the backup leads back',
  both: 'Both parts are understood',
};

/** Plays operator and approver. Each step follows from the campaign's real status. */
export async function tellStory(stage: Stage, tfwave: Tfwave): Promise<CampaignStatus> {
  stage.chapter(
    'Survey',
    'tfwave plans each stack twice, on the same commit and state: with the old release, then with the new. It changes nothing.',
  );
  await stage.run('tfwave', 'start', 'campaign.yaml', '--id', ID);

  for (let status = await tfwave.status(ID); ; status = await tfwave.status(ID)) {
    if (status.state === 'completed') return close(stage, status);
    if (!(await answer(stage, status))) {
      stage.say('Then nothing more is applied.');
      await stage.run('tfwave', 'abort', ID);
      return tfwave.status(ID);
    }
    await stage.run('tfwave', 'status', ID, '--wait');
  }
}

function answer(stage: Stage, { waitingFor, gate, branch, reason, state }: CampaignStatus): Promise<boolean> {
  if (waitingFor === 'merge' && branch) return merge(stage, branch);
  if (waitingFor !== 'approval' || !gate)
    throw new TfwaveError('demo-failed', `The demo's campaign is ${state}. ${reason ?? ''}`, 'tfwave doctor');
  const open = (gate.causes ?? []).filter(({ id }) => gate.unexplained.includes(id));
  const [caught] = open.filter(({ severity }) => severity === 'block').flatMap(({ stacks }) => stacks);
  return caught ? leaveOut(stage, caught) : approve(stage, gate, open);
}

type Gate = NonNullable<CampaignStatus['gate']>;

async function approve(stage: Stage, { wave, digest }: Gate, open: NonNullable<Gate['causes']>): Promise<boolean> {
  if (open.length > 0) {
    stage.chapter(
      'You decide on causes, not on diffs',
      'One cause is drift: someone deleted a file by hand, so the old release plans it too. The other is the upgrade. It hides behind empty plans, and is the same in several stacks, so one explanation settles it for all of them.',
    );
    await stage.run('tfwave', 'causes', ID, '--wave', wave);
  } else {
    stage.chapter(
      'Nothing is left unexplained',
      'The explanation that you gave for the canary covers these stacks too. The digest ties your approval to exactly these plans.',
    );
  }
  if (!(await stage.agrees(open.length > 0 ? `Explain these, and approve ${wave}?` : `Approve ${wave}?`))) return false;
  for (const [origin, reason] of Object.entries(REASONS)) {
    const ids = open.filter((cause) => cause.origin === origin).map(({ id }) => id);
    if (ids.length > 0) await stage.run('tfwave', 'explain', ID, ...ids, '--reason', reason);
  }
  await stage.run('tfwave', 'approve', ID, '--digest', digest);
  return true;
}

async function leaveOut(stage: Stage, stack: string): Promise<boolean> {
  stage.chapter(
    'Caught: a replacement',
    `The canary went well, yet in ${stack} the new release would replace the database's password, with no way back. The gate stays shut.`,
  );
  await stage.run('tfwave', 'show', ID, stack);
  if (!(await stage.agrees(`Leave ${stack} on the old release, and go on?`))) return false;
  await stage.run('tfwave', 'skip', ID, stack, '--reason', 'This release would replace the password');
  return true;
}

async function merge(stage: Stage, branch: string): Promise<boolean> {
  stage.chapter(
    'Backed up, applied, planned again and verified',
    'A wave is done only once its lockfiles are merged. Until then, ordinary CI would run the old release on new state.',
  );
  if (!(await stage.agrees(`Merge ${branch}?`))) return false;
  await stage.run('git', 'merge', branch);
  await stage.run('tfwave', 'resume', ID);
  return true;
}

function close(stage: Stage, status: CampaignStatus): CampaignStatus {
  const count = (state: 'merged' | 'skipped') => status.counts[state] ?? 0;
  stage.chapter(
    `Done: ${count('merged')} stacks upgraded, ${count('skipped')} kept safe`,
    'Every difference that was applied has a name and a reason on the record. For your own estate, write a campaign.yaml and run `tfwave start campaign.yaml --survey-only`, which changes nothing.',
  );
  return status;
}
