import { stat } from 'node:fs/promises';
import { WorkflowNotFoundError } from '@temporalio/client';
import { OWNERSHIP } from '../activities/evidence/frozen.js';
import { FINAL_STATE } from '../activities/evidence/lifecycle.js';
import { EvidenceStore } from '../activities/evidence/store.js';
import { git } from '../activities/git/git.js';
import { topOf } from '../activities/git/repository.js';
import { decodeRows, encodeRows, type Headline, headlineOf } from '../domain/campaign/headline.js';
import type { CampaignState } from '../domain/campaign/state.js';
import { TfwaveError } from '../domain/errors.js';
import { isWithin } from '../domain/terraform/files.js';
import { CAMPAIGN_WORKFLOW, type CampaignMemo } from '../workflows/messages.js';
import { campaignsOnDisk, hasEndedOnDisk, isNotRunning } from './census.js';
import { readEvidence } from './evidence-reader.js';
import type { Link } from './link.js';
import { asTfwaveError, memoOf } from './published.js';

export interface Hold {
  campaign: string;
  stack: string;
  root: string;
  why: string;
}

type Standing = Pick<CampaignMemo, 'headline' | 'rows'>;

export async function holdsOn(link: Link, directory: string): Promise<Hold[]> {
  const { repository, path } = await placeOf(directory);
  const holds: Hold[] = [];
  for (const { headline, rows } of await standings(link)) {
    const { id, frozen, state } = headline;
    const hasEnded = state !== 'running' && state !== 'waiting';
    const holding = decodeRows(rows).map((row) => ((hasEnded ? row.appliedUnmerged : row.held) ? row : undefined));
    if (!holding.some(Boolean)) continue;
    const roster = await readEvidence(link, { campaign: { id, frozen }, view: 'roster', arguments: {} });
    for (const [index, { name, root }] of roster.stacks.entries()) {
      const row = holding[index];
      if (!row || !isWithin(path, root)) continue;
      if (hasEnded && (await (await import('./caught-up.js')).hasCaughtUp(repository, root, roster))) continue;
      holds.push({ campaign: id, stack: name, root, why: whyHeld(headline, hasEnded, row.appliedUnmerged) });
    }
  }
  return holds;
}

function whyHeld({ provider, version, state, branch }: Headline, hasEnded: boolean, appliedUnmerged: boolean): string {
  if (!appliedUnmerged) return `it is being rolled back, and the base branch still has ${provider} ${version}`;
  if (hasEnded) return `the campaign is ${state} with ${provider} ${version} applied, and this checkout is behind`;
  return `${provider} ${version} is applied or being applied, and ${branch ?? 'the change'} is not merged`;
}

async function placeOf(directory: string): Promise<{ repository: string; path: string }> {
  if (!(await stat(directory).catch(() => undefined))?.isDirectory()) {
    throw new TfwaveError(
      'not-a-directory',
      `${directory} is not a directory.`,
      "Give a stack's directory in a clone.",
    );
  }
  const [repository, prefix] = await Promise.all([topOf(directory), git(directory, ['rev-parse', '--show-prefix'])]);
  return { repository, path: prefix.replace(/\/$/, '') || '.' };
}

async function standings(link: Link): Promise<Standing[]> {
  try {
    return await fromServer(link);
  } catch (error) {
    if (!isNotRunning(error)) throw asTfwaveError(error);
    const { home, env } = link.settings;
    // A pipeline that has lost its Temporal settings would otherwise find every stack free.
    if (env.CI && !env.TFWAVE_HOME) {
      throw new TfwaveError(
        'cannot-tell',
        'This CI job names no Temporal server.',
        'Set TEMPORAL_ADDRESS, or TFWAVE_HOME for an embedded one.',
      );
    }
    const ids = await campaignsOnDisk(home);
    return (await Promise.all(ids.map((id) => fromDisk(home, id, 'tfwave up --detach')))).flat();
  }
}

/** The server's list lags, so it only supplies the ids. */
async function fromServer(link: Link): Promise<Standing[]> {
  const { workflow } = await link.client();
  const listed = new Map<string, { started: number; memo: CampaignMemo | undefined }>();
  for await (const run of workflow.list({ query: `WorkflowType = '${CAMPAIGN_WORKFLOW}'` })) {
    const [known, started, memo] = [listed.get(run.workflowId), run.startTime.getTime(), memoOf(run)];
    if (!known?.memo || (memo && started > known.started)) listed.set(run.workflowId, { started, memo });
  }
  const found: Standing[] = [];
  for (const id of new Set([...listed.keys(), ...(await campaignsOnDisk(link.settings.home))])) {
    const latest = await workflow
      .getHandle(id)
      .describe()
      .catch((error: unknown) => (error instanceof WorkflowNotFoundError ? undefined : Promise.reject(error)));
    // A run that has only just been opened has published nothing, and has changed nothing either.
    const memo = (latest && memoOf(latest)) ?? listed.get(id)?.memo;
    if (!latest) found.push(...(await fromDisk(link.settings.home, id, 'Use the Temporal server that runs it.')));
    else if (memo) found.push(memo);
  }
  return found;
}

/** For a campaign that no server tells of. Only one that has ended is known well enough. */
async function fromDisk(home: string, id: string, next: string): Promise<Standing[]> {
  const store = new EvidenceStore(home, id);
  if (!(await store.read(OWNERSHIP))) return [];
  const state = (await hasEndedOnDisk(store)) ? await store.read<CampaignState>(FINAL_STATE) : undefined;
  if (state) return [{ headline: headlineOf(state, false), rows: encodeRows(state.stacks) }];
  throw new TfwaveError(
    'cannot-tell',
    `${store.folder} shows a campaign that has not ended, and no server tells of it.`,
    next,
  );
}
