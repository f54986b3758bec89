import { setTimeout as sleep } from 'node:timers/promises';
import { TfwaveError } from '../../domain/errors.js';
import { cancellation } from '../boundary.js';
import { type Campaign, openCampaign } from '../evidence/frozen.js';
import { holdStacks } from '../evidence/holds.js';
import { commitFiles } from '../git/branches.js';
import { isAncestor } from '../git/repository.js';
import { type CampaignRef, type Host, workFolder } from '../host.js';
import { outlasting } from '../passing-fault.js';
import { commitMessage, requestText } from './account.js';
import { branchHome } from './branch-home.js';
import type { Landing } from './changes.js';
import { LandingProgress } from './progress.js';
import { readRecord, updateRecord, waitingBranches } from './record.js';
import { WaveRequest } from './wave-request.js';

const LOCAL_POLL = { firstMs: 1000, longestMs: 1000 };
/** A merge that comes at once is seen at once, and one that takes days costs a request a minute. */
const REMOTE_POLL = { firstMs: 2000, longestMs: 60_000 };
const POLL_GROWTH = 1.5;
/** Longer than GitHub's rate limit lasts. */
const OPENING_PATIENCE_MS = 65 * 60_000;
/** A rollback does not wait for a forge. */
const DROPPING_PATIENCE_MS = 10_000;

export interface Opened {
  branch: string;
  url?: string | undefined;
  merged: boolean;
}

/** Builds the landing on the head of the base branch, and offers it for a merge. */
export const openBranch = (host: Host, landing: Landing): Promise<Opened> =>
  outlasting(OPENING_PATIENCE_MS, () => offer(host, landing));

async function offer(host: Host, landing: Landing): Promise<Opened> {
  const campaign = await openCampaign(host.home, landing.campaign);
  const { store, frozen } = campaign;
  const { repository, id } = frozen;
  const progress = new LandingProgress(host, campaign, landing);
  const { branch } = progress;
  const due = await progress.look();
  if (!due) return { branch, merged: true };

  const home = branchHome(frozen);
  const record = await readRecord(store, branch);
  const head = await home.headOf(branch);
  if (head && !record) {
    throw new TfwaveError(
      'branch-exists',
      `${home.name} already has a branch ${branch}, which this campaign did not make.`,
      'Rename or delete it, then resume.',
    );
  }
  let { request } = due;
  // Before the push, as GitHub does not reopen a request whose branch was rewritten or deleted while it was closed.
  if (request?.state === 'closed') request = head ? await progress.request?.reopen(request) : undefined;

  const { date = Date.now(), commits = [] } = record ?? {};
  const isPersons = head !== undefined && !commits.includes(head) && !(await isAncestor(repository, head, due.tip));
  if (isPersons) {
    await updateRecord(store, branch, { waiting: true });
  } else {
    const message = commitMessage(campaign, landing);
    const made = { parent: due.tip, files: due.files, message, author: frozen.startedBy, date };
    const commit = await commitFiles(repository, workFolder(host.home, id), made);
    await updateRecord(store, branch, { date, commits: [...new Set([...commits, commit])], waiting: true });
    if (commit !== head) await home.move(branch, commit, head);
  }
  const offered = await progress.request?.offer(request, await requestText(campaign, landing, isPersons));
  return { branch, url: offered?.url, merged: false };
}

/** Returns once the base branch has the landing. An activity watches, so that days of waiting add nothing to history. */
export async function awaitMerge(host: Host, landing: Landing): Promise<void> {
  const campaign = await openCampaign(host.home, landing.campaign);
  const progress = new LandingProgress(host, campaign, landing);
  const { firstMs, longestMs } = campaign.frozen.remote ? REMOTE_POLL : LOCAL_POLL;
  for (let waitMs = firstMs; ; waitMs = Math.min(waitMs * POLL_GROWTH, longestMs)) {
    await sleep(waitMs, undefined, { signal: cancellation() });
    const due = await outlasting(Infinity, () => progress.look());
    if (!due) return;
    if (due.request?.state !== 'closed') continue;
    throw new TfwaveError(
      'request-closed',
      `${due.request.url} was closed without a merge, so ${campaign.frozen.base} does not match what is applied.`,
      'Resume to open it again, or roll back.',
    );
  }
}

/** Takes hold of the stacks, as an ended campaign has let them go, and drops what waits for a merge. */
export async function beginRollback(
  host: Host,
  request: { campaign: CampaignRef; stacks: string[]; branch?: string | undefined },
): Promise<{ notices: string[] }> {
  const campaign = await openCampaign(host.home, request.campaign);
  await holdStacks(
    host,
    campaign.frozen,
    request.stacks.map((name) => campaign.stackNamed(name)),
  );
  const notices: string[] = [];
  // The workflow does not know of a branch whose opening it cancelled.
  for (const branch of new Set([
    ...(await waitingBranches(campaign.store)),
    ...(request.branch ? [request.branch] : []),
  ])) {
    const warning = `Do not merge ${branch} as it is: stacks in it are being rolled back.`;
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
