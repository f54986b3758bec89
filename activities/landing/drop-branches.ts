import { TfwaveError } from '../../domain/errors.js';
import { type Campaign, openCampaign } from '../evidence/frozen.js';
import type { CampaignRef, Host } from '../host.js';
import { outlasting } from '../passing-fault.js';
import { branchHome } from './branch-home.js';
import { readRecord, updateRecord, waitingBranches } from './record.js';
import { WaveRequest } from './wave-request.js';

/** A rollback does not wait for a forge. */
const DROPPING_PATIENCE_MS = 10_000;

/** Takes back whatever waits for a merge. The notices name branches that had to be left. */
export async function dropBranches(
  host: Host,
  request: { campaign: CampaignRef; branch?: string | undefined },
): Promise<{ notices: string[] }> {
  const campaign = await openCampaign(host.home, request.campaign);
  const notices: string[] = [];
  // The workflow does not know of a branch whose opening it cancelled.
  for (const branch of new Set([
    ...(await waitingBranches(campaign.store)),
    ...(request.branch ? [request.branch] : []),
  ])) {
    const warning = `Do not merge ${branch} as it is: stacks in it are being rolled back or were skipped.`;
    try {
      if (!(await outlasting(DROPPING_PATIENCE_MS, () => drop(host, campaign, branch)))) notices.push(warning);
    } catch (error) {
      if (!(error instanceof TfwaveError)) throw error;
      notices.push(`${warning} Close and delete it by hand, as ${error.message}`);
    }
  }
  return { notices };
}

/** False if the branch stays, because it holds a person's work or is checked out. */
async function drop(host: Host, campaign: Campaign, branch: string): Promise<boolean> {
  const { store, frozen } = campaign;
  const record = await readRecord(store, branch);
  await WaveRequest.of(host, campaign, branch)?.close();
  const home = branchHome(frozen);
  const head = await home.headOf(branch);
  const isGone = !head || (record !== undefined && record.commits.includes(head) && (await home.drop(branch, head)));
  if (record) await updateRecord(store, branch, { waiting: false, request: undefined });
  return isGone;
}
