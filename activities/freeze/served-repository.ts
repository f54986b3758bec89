import { realpath } from 'node:fs/promises';
import type { StartRequest } from '../../domain/campaign/start-request.js';
import type { Contract } from '../../domain/contract/schema.js';
import { TfwaveError } from '../../domain/errors.js';
import { isUrl, parseRemoteUrl } from '../../domain/remote-url.js';
import { cancellation } from '../boundary.js';
import type { Frozen } from '../evidence/frozen.js';
import { openForge } from '../forge/open-forge.js';
import { fetchFixes, openClone, servedRemotes } from '../git/clones.js';
import { askGit } from '../git/git.js';
import { originOf } from '../git/origin.js';
import { push } from '../git/remote.js';
import { freshTipOf, isAncestor } from '../git/repository.js';
import type { Host } from '../host.js';
import { outlasting } from '../passing-fault.js';

export type Served = Pick<Frozen, 'repository' | 'base' | 'remote' | 'origin' | 'ignoredFiles'>;

/** Someone is waiting for the answer. */
const PATIENCE_MS = 10_000;

/** Where the worker finds a start's code: in a checkout that it can read, or else in a clone of its own. */
export async function servedRepository(host: Host, start: StartRequest, { landing }: Contract): Promise<Served> {
  const { repositories, home } = host;
  const { base } = start;
  const real = (each: string) => realpath(each).catch(() => undefined);
  const repository = await real(start.repository);
  const paths = repositories && (await Promise.all(repositories.filter((entry) => !isUrl(entry)).map(real)));
  if (paths && !paths.includes(repository ?? start.repository)) {
    // The request only picks from the worker's list. Its own URL never reaches git.
    const asked = parseRemoteUrl(start.remote?.url ?? '');
    const served = servedRemotes(repositories).find(({ id }) => id === asked?.id);
    if (served) {
      await requireBranchName(home, base);
      return { ...(await openClone(home, served, base)), origin: served.id, ignoredFiles: start.remote?.ignoredFiles };
    }
    throw new TfwaveError(
      'repository-not-served',
      `The worker does not serve ${start.repository}${asked ? ` or its remote, ${asked.url}` : ''}.`,
      `Add ${asked ? 'one of them' : 'it'} to the worker's TFWAVE_REPOSITORIES.`,
    );
  }
  if (!repository) {
    throw new TfwaveError(
      'no-repository',
      `The worker has no repository at ${start.repository}.`,
      "Start from a checkout that the worker can read at the same path, or add its remote's URL to the worker's TFWAVE_REPOSITORIES.",
    );
  }
  const origin = await originOf(repository, base);
  if (landing === 'branch') return { repository, base, origin: origin?.id };
  if (!origin) {
    throw new TfwaveError(
      'no-remote',
      `landing is pull_request, but ${base} in ${repository} tracks no remote with an HTTPS or SSH URL.`,
      'Push it with `git push --set-upstream`, with any credentials in the URL percent-encoded, or use `landing: branch`.',
    );
  }
  await requireBranchName(home, base);
  return { repository, base, origin: origin.id, remote: { name: origin.name, url: origin.url, cloned: false } };
}

/** It becomes part of a refspec. */
async function requireBranchName(anywhere: string, base: string): Promise<void> {
  if ((await askGit(anywhere, ['check-ref-format', `refs/heads/${base}`])) !== undefined) return;
  throw new TfwaveError('bad-start', 'The base is not the name of a branch.', 'Start it with `tfwave start`.');
}

/** A wave that cannot land leaves old code on new state, so all that landing needs is tried before anything is applied. */
export const requireWayToLand = (
  host: Host,
  served: Served,
  { id, landing }: { id: string; landing: Contract['landing'] },
) =>
  outlasting(PATIENCE_MS, async () => {
    const { remote } = served;
    if (!remote) return;
    if (landing === 'pull_request') await openForge(host.env, remote.url);
    const trial = { branch: `tfwave/${id}/trial-of-access`, commit: await freshTipOf(served), dryRun: true };
    await push({ ...served, remote }, trial, cancellation());
  });

/** The head of the base branch, with the fixes at hand too. */
export const currentCode = (served: Served, fixesCommit: string | undefined): Promise<string> =>
  outlasting(PATIENCE_MS, async () => {
    const { remote } = served;
    if (remote?.cloned && fixesCommit !== undefined) await fetchFixes({ ...served, remote }, fixesCommit);
    return freshTipOf(served);
  });

export async function requireOnBase({ repository, base, remote }: Served, commit: string, tip: string): Promise<void> {
  if (await isAncestor(repository, commit, tip)) return;
  throw remote
    ? new TfwaveError(
        'not-pushed',
        `${base} on ${remote.url} does not have commit ${commit}.`,
        `Push ${base}, or get that commit merged and pull, then start again.`,
      )
    : new TfwaveError(
        'unknown-commit',
        `The worker's ${base} in ${repository} does not have commit ${commit}.`,
        'Bring it up to date, then start again.',
      );
}
