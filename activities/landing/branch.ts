import { setTimeout as sleep } from 'node:timers/promises';
import { TfwaveError } from '../../domain/errors.js';
import { isTerraformFile } from '../../domain/terraform/files.js';
import { cancellation } from '../boundary.js';
import { type Campaign, openCampaign } from '../evidence/frozen.js';
import { holdStacks } from '../evidence/holds.js';
import { commitFiles, deleteBranch, moveBranch } from '../git/branches.js';
import { changedFiles, commitOf, tipOf } from '../git/repository.js';
import { type CampaignRef, type Host, workFolder } from '../host.js';
import { type Landing, missingChanges } from './changes.js';

/** The commits that tfwave has put on a branch. Any other at its head is a person's, and is left alone. */
interface BranchRecord {
  date: number;
  commits: string[];
}

const MERGE_POLL_MS = 1000;

const recordOf = (branch: string) => `branches/${branch.split('/').at(-1)}`;

export async function openBranch(
  host: Host,
  landing: Landing,
): Promise<{ branch: string; url?: string; merged: boolean }> {
  const campaign = await openCampaign(host.home, landing.campaign);
  const { store, frozen } = campaign;
  const { repository, id } = frozen;
  const branch = `tfwave/${id}/${landing.name}`;
  const tip = await tipOf(frozen);
  const files = await missingChanges(host.home, campaign, landing, tip);
  if (files.size === 0) return { branch, merged: true };

  const record = await store.read<BranchRecord>(recordOf(branch));
  const head = await commitOf(repository, `refs/heads/${branch}`);
  if (head && !record) {
    throw new TfwaveError(
      'branch-exists',
      `${repository} already has a branch ${branch}, which this campaign did not make.`,
      'Rename or delete it, then resume.',
    );
  }
  if (head && !record?.commits.includes(head)) return { branch, merged: false };

  const date = record?.date ?? Date.now();
  const message = commitMessage(campaign, landing);
  const commit = await commitFiles(repository, workFolder(host.home, id), {
    parent: tip,
    files,
    message,
    author: frozen.startedBy,
    date,
  });
  await store.write(recordOf(branch), { date, commits: [...new Set([...(record?.commits ?? []), commit])] });
  if (commit !== head && !(await moveBranch(repository, branch, commit)) && !head) {
    throw new TfwaveError(
      'branch-refused',
      `git cannot make the branch ${branch} in ${repository}.`,
      'Rename any branch called tfwave, then resume.',
    );
  }
  return { branch, merged: false };
}

function commitMessage({ frozen }: Campaign, { direction, name, stacks }: Landing): string {
  const release = `${frozen.contract.change.provider} ${frozen.candidate.version}`;
  const subject = direction === 'forward' ? `Upgrade ${name} to ${release}` : `Revert the upgrade to ${release}`;
  const proof = direction === 'forward' ? 'approved and verified' : 'rolled back and verified';
  return `${subject}\n\nThe tfwave campaign ${frozen.id} has ${proof} these stacks:\n\n${stacks.map((stack) => `- ${stack}\n`).join('')}`;
}

/** Returns once the base branch has the landing. An activity watches, so that days of waiting add nothing to history. */
export async function awaitMerge(host: Host, landing: Landing): Promise<void> {
  const campaign = await openCampaign(host.home, landing.campaign);
  const { frozen } = campaign;
  const fixed = new Set(frozen.fixes.map(({ path }) => path));
  for (let seen: string | undefined; ; await sleep(MERGE_POLL_MS, undefined, { signal: cancellation() })) {
    const tip = await tipOf(frozen);
    if (tip === seen) continue;
    // Most commits in a busy repository cannot be the merge, and are not worth a checkout.
    const mayBeIt =
      !seen ||
      (await changedFiles(frozen.repository, seen, tip)).some((path) => isTerraformFile(path) || fixed.has(path));
    if (mayBeIt && (await missingChanges(host.home, campaign, landing, tip)).size === 0) return;
    seen = tip;
  }
}

/** Takes hold of the stacks, as an ended campaign has let them go, and drops the branch that waits for a merge. */
export async function beginRollback(
  host: Host,
  request: { campaign: CampaignRef; stacks: string[]; branch?: string | undefined },
): Promise<{ notices: string[] }> {
  const { store, frozen, stackNamed } = await openCampaign(host.home, request.campaign);
  const { repository } = frozen;
  await holdStacks(host, frozen.id, repository, request.stacks.map(stackNamed));
  const { branch } = request;
  const head = branch && (await commitOf(repository, `refs/heads/${branch}`));
  if (!branch || !head) return { notices: [] };
  const isOurs = (await store.read<BranchRecord>(recordOf(branch)))?.commits.includes(head);
  const isDropped = isOurs && (await deleteBranch(repository, branch));
  return { notices: isDropped ? [] : [`Do not merge ${branch} as it is: stacks in it are being rolled back.`] };
}
