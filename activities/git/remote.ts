import { TfwaveError } from '../../domain/errors.js';
import { withoutCredentials } from '../../domain/url-credentials.js';
import { shortened } from '../../domain/wording.js';
import { PassingFault } from '../passing-fault.js';
import { runGit } from './git.js';

/** The remote that holds the base branch, for a campaign that does not land in a local one. */
export interface Remote {
  name: string;
  /** Without credentials, and only for people: git is given the name. */
  url: string;
  /** The repository is the worker's own clone. */
  cloned: boolean;
}

export interface Tracked {
  repository: string;
  base: string;
  remote: Remote;
}

const SETTINGS = ['protocol.ext.allow=never', 'fetch.pruneTags=false', 'http.lowSpeedLimit=1', 'http.lowSpeedTime=60'];
/** Makes ssh fail where it would ask on the worker's terminal. */
const UNATTENDED = { SSH_ASKPASS: 'false', SSH_ASKPASS_REQUIRE: 'force' };
/** Above the first clone of a large repository. */
const LONGEST_TRANSFER_MS = 15 * 60_000;
const LONGEST_COMPLAINT = 600;

/** What git says when trying again cannot help. All else is taken for a fault of the network. */
const REFUSAL =
  /authentication failed|permission|denied|could not read (username|password)|host key verification|not found|does not appear to be a git repository|returned error: 40[0-4]|certificate|\[remote rejected\]|not allowed|cannot change to/i;

async function talk({ repository, remote, base }: Tracked, args: string[], signal?: AbortSignal): Promise<string> {
  const { exitCode, stdout, stderr } = await runGit(
    repository,
    [...SETTINGS.flatMap((each) => ['-c', each]), ...args],
    {
      env: UNATTENDED,
      timeout: LONGEST_TRANSFER_MS,
      signal,
    },
  );
  if (exitCode === 0) return stdout.toString();
  if (stderr.includes("couldn't find remote ref")) {
    throw new TfwaveError('not-pushed', `${remote.url} has no branch ${base}.`, `Push ${base}, then try again.`);
  }
  const said = shortened(withoutCredentials(stderr).trim().replace(/\s+/g, ' '), LONGEST_COMPLAINT);
  const message = `git ${args[0]} failed for ${remote.url}: ${said || 'it gave no answer'}`;
  // Without the URL and the refs, as a repository may well be called permissions.
  if (!REFUSAL.test(stderr.replace(/\S*\/\S*/g, ''))) throw new PassingFault('remote-unreachable', message);
  throw new TfwaveError('remote-refused', message, 'Give git on the worker access to it, then try again.');
}

/** Writes only the refs that `refspecs` name: no FETCH_HEAD, no remote-tracking branch, no tag. */
export async function fetchRefs(tracked: Tracked, refspecs: string[]): Promise<void> {
  const only = ['--no-write-fetch-head', '--refmap=', '--no-tags', '--no-recurse-submodules', '--no-auto-gc'];
  await talk(tracked, ['fetch', '--quiet', '--prune', ...only, '--', tracked.remote.name, ...refspecs]);
}

export async function updateSubmodules(tracked: Tracked): Promise<void> {
  await talk(tracked, ['submodule', '--quiet', 'sync', '--recursive']);
  await talk(tracked, ['submodule', '--quiet', 'update', '--init', '--recursive', '--force', '--checkout']);
}

export async function remoteHead(tracked: Tracked, branch: string, signal: AbortSignal): Promise<string | undefined> {
  const ref = `refs/heads/${branch}`;
  const listing = await talk(tracked, ['ls-remote', '--heads', '--', tracked.remote.name, ref], signal);
  return listing
    .split('\n')
    .map((line) => line.split('\t'))
    .find(([, name]) => name === ref)?.[0];
}

interface Push {
  branch: string;
  /** Absent to delete the branch. */
  commit?: string | undefined;
  /** Where the branch was last seen; absent if it was not there. If it has moved since, nothing is written. */
  lease?: string | undefined;
  dryRun?: boolean;
}

export async function push(
  tracked: Tracked,
  { branch, commit, lease, dryRun }: Push,
  signal: AbortSignal,
): Promise<void> {
  const ref = `refs/heads/${branch}`;
  // A pre-push hook would run on the user's working tree, which has nothing to do with this commit.
  const only = ['--no-verify', '--no-follow-tags', '--recurse-submodules=no', ...(dryRun ? ['--dry-run'] : [])];
  const guard = `--force-with-lease=${ref}:${lease ?? ''}`;
  await talk(tracked, ['push', ...only, guard, '--', tracked.remote.name, `${commit ?? ''}:${ref}`], signal);
}
