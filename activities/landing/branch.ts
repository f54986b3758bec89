import { posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { TfwaveError } from '../../domain/errors.js';
import { isLockfile, isWithin } from '../../domain/terraform/files.js';
import { listed } from '../../domain/wording.js';
import { cancellation } from '../boundary.js';
import { type Campaign, type Frozen, openCampaign } from '../evidence/frozen.js';
import { commitFiles } from '../git/branches.js';
import { askGit, git } from '../git/git.js';
import { changedFiles, commitOf, isAncestor } from '../git/repository.js';
import { isCliPin } from '../hcl/cli-pins.js';
import { type Host, workFolder } from '../host.js';
import { outlasting } from '../passing-fault.js';
import { commitMessage, requestText } from './account.js';
import { branchHome } from './branch-home.js';
import type { Landing } from './changes.js';
import { LandingProgress } from './progress.js';
import { readRecord, updateRecord } from './record.js';

const LOCAL_POLL = { firstMs: 1000, longestMs: 1000 };
/** A merge that comes at once is seen at once, and one that takes days costs a request a minute. */
const REMOTE_POLL = { firstMs: 2000, longestMs: 60_000 };
const POLL_GROWTH = 1.5;
/** Longer than GitHub's rate limit lasts. */
const OPENING_PATIENCE_MS = 65 * 60_000;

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
  const current = isPersons ? head : await commitOf(repository, `refs/heads/${branch}`);
  if (current && (isPersons || !frozen.remote)) await refuseStrayRoots(campaign, landing, branch, current, due.tip);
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

/** A branch that tfwave could not rebuild may still carry a root that has left the landing since. */
async function refuseStrayRoots(
  campaign: Campaign,
  landing: Landing,
  branch: string,
  head: string,
  tip: string,
): Promise<void> {
  const { repository, roots } = campaign.frozen;
  const fork = await askGit(repository, ['merge-base', tip, head]);
  const pinned = fork
    ? (await changedFiles(repository, fork, head)).filter((path) => isLockfile(path) || isCliPin(path))
    : [];
  const moved = new Set(pinned.map((path) => posix.dirname(path)));
  for (const name of landing.stacks) moved.delete(campaign.stackNamed(name).root);
  const strays = roots.filter(({ path }) => moved.has(path)).map(({ path }) => path);
  if (strays.length === 0) return;
  throw new TfwaveError(
    'branch-outdated',
    `${branch} also moves ${listed(strays)}, which must not land, and it is checked out or has someone's commits.`,
    'Take that out of it, or delete the branch. Then resume.',
  );
}

/** Finding that the branches cannot be made only after the canary's apply would be too late. */
export async function requireFreeBranches(frozen: Frozen): Promise<void> {
  if (frozen.remote) return;
  const folder = `tfwave/${frozen.id}`;
  const branches = await git(frozen.repository, ['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads/tfwave']);
  const taken = branches.split('\n').filter((branch) => branch === 'tfwave' || isWithin(folder, branch));
  if (taken.length === 0) return;
  throw new TfwaveError(
    'branch-exists',
    `${listed(taken)} is in the way of the campaign's branches, ${folder}/WAVE.`,
    'Delete or rename it, or choose another --id.',
  );
}
