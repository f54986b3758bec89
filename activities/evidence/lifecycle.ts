import { rm } from 'node:fs/promises';
import type { CampaignState } from '../../domain/campaign/state.js';
import { type Host, workFolder } from '../host.js';
import { releaseStacks } from './holds.js';
import { EvidenceStore } from './store.js';

/** The record of how a campaign ended, from which a later rollback opens it again. */
export const FINAL_STATE = 'final';

export async function closeCampaign(host: Host, { state }: { state: CampaignState }): Promise<void> {
  await new EvidenceStore(host.home, state.id).write(FINAL_STATE, state);
  await releaseStacks(host, state.id);
}

export async function loadEndedCampaign({ home }: Host, { id }: { id: string }): Promise<CampaignState> {
  const store = new EvidenceStore(home, id);
  const state = await store.read<CampaignState>(FINAL_STATE);
  if (!state) throw store.missing('record of an orderly end, so tfwave cannot roll it back');
  return state;
}

/** Only for a campaign that turned out to be bad input, before it had a single plan. */
export async function discardCampaign(host: Host, { id }: { id: string }): Promise<void> {
  for (const folder of [new EvidenceStore(host.home, id).folder, workFolder(host.home, id)])
    await rm(folder, { recursive: true, force: true });
  await releaseStacks(host, id);
}
