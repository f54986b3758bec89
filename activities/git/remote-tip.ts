import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Context } from '@temporalio/activity';
import pLimit, { type LimitFunction } from 'p-limit';
import { sha256 } from '../../domain/hashes.js';
import { retryIfPatient } from '../boundary.js';
import { PassingFault } from '../passing-fault.js';
import { git } from './git.js';
import { fetchRefs, type Tracked, updateSubmodules } from './remote.js';

/** How far behind the remote a survey or an apply may be, so that a fleet's stacks share their fetches. */
const RECENT_MS = 10_000;

interface Fetches {
  oneAtATime: LimitFunction;
  /** Not begun yet, so it will see all that was pushed before anyone who now joins it asked. */
  queued?: Promise<string> | undefined;
  latest?: { tip: Promise<string>; recentUntil: number } | undefined;
}

const known = new Map<string, Fetches>();

/** Outside refs/heads and refs/remotes, so that nothing of the user's moves. */
const refOf = ({ remote, base }: Tracked) => `refs/tfwave/bases/${sha256(`${remote.name}\n${base}`).slice(0, 16)}`;

function fetchesOf(tracked: Tracked): Fetches {
  const key = join(tracked.repository, refOf(tracked));
  const fetches = known.get(key) ?? { oneAtATime: pLimit(1) };
  known.set(key, fetches);
  return fetches;
}

async function fetchTip(tracked: Tracked): Promise<string> {
  const { repository, base, remote } = tracked;
  await fetchRefs(tracked, [`+refs/heads/${base}:${refOf(tracked)}`]);
  const tip = await git(repository, ['rev-parse', '--verify', refOf(tracked)]);
  // A working copy takes its ignore rules and its submodules from the checkout.
  if (remote.cloned) {
    await git(repository, ['checkout', '--quiet', '--force', '--detach', tip]);
    if (existsSync(join(repository, '.gitmodules'))) await updateSubmodules(tracked);
  }
  return tip;
}

/** A cancelled activity stops waiting. The fetch goes on for the others that share it. */
const unlessCancelled = <T>(shared: Promise<T>) => Promise.race([shared, Context.current().cancelled]);

/** The head of the remote's base branch, from a fetch that began after this call. */
export function freshTip(tracked: Tracked): Promise<string> {
  const fetches = fetchesOf(tracked);
  fetches.queued ??= fetches.oneAtATime(async () => {
    fetches.queued = undefined;
    const latest = { tip: fetchTip(tracked), recentUntil: Infinity };
    fetches.latest = latest;
    try {
      return await latest.tip.finally(() => (latest.recentUntil = Date.now() + RECENT_MS));
    } catch (error) {
      latest.recentUntil = 0;
      throw error;
    }
  });
  return unlessCancelled(fetches.queued);
}

export async function recentTip(tracked: Tracked): Promise<string> {
  const { latest } = fetchesOf(tracked);
  try {
    return await (latest && Date.now() < latest.recentUntil ? unlessCancelled(latest.tip) : freshTip(tracked));
  } catch (error) {
    if (error instanceof PassingFault) retryIfPatient(error.message);
    throw error;
  }
}

/** People push and then decide, and expect the campaign to have seen the push. */
export function forgetTips(): void {
  for (const fetches of known.values()) fetches.latest = undefined;
}

/** For other work that writes the repository's refs. */
export const betweenFetches = <T>(tracked: Tracked, work: () => Promise<T>): Promise<T> =>
  unlessCancelled(fetchesOf(tracked).oneAtATime(work));
