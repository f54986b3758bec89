import { TfwaveError } from '../../domain/errors.js';
import { isLitter, isState, isTerraformFile } from '../../domain/terraform/files.js';
import { askGit, gitList, runGit } from './git.js';
import type { Remote } from './remote.js';

export const commitOf = (repository: string, ref: string): Promise<string | undefined> =>
  askGit(repository, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`]);

/** The repository that holds `directory`, the branch that is checked out in it, and that branch's commit. */
export async function locate(directory: string): Promise<{ repository: string; base: string; commit: string }> {
  const repository = await topOf(directory);
  const [head, commit] = await Promise.all([
    askGit(repository, ['symbolic-ref', '-q', 'HEAD']),
    commitOf(repository, 'HEAD'),
  ]);
  if (!commit)
    throw new TfwaveError('no-commit', `${repository} has no commit yet.`, 'Commit the stacks, then start again.');
  if (!head) {
    throw new TfwaveError(
      'no-branch',
      `No branch is checked out in ${repository}.`,
      'Check out the branch that the waves will be merged into.',
    );
  }
  return { repository, base: head.replace(/^refs\/heads\//, ''), commit };
}

export async function topOf(directory: string): Promise<string> {
  const { exitCode, stdout, stderr } = await runGit(directory, ['rev-parse', '--show-toplevel']);
  if (exitCode === 0) return stdout.toString().replace(/\n$/, '');
  throw new TfwaveError(
    'no-repository',
    `${directory} is not in a git repository (${stderr.trim().split('\n')[0]}).`,
    'Put the contract in the git repository that holds the stacks.',
  );
}

interface Base {
  repository: string;
  base: string;
  remote?: Remote | undefined;
}

/** Commands read repositories too, and should not load what only a worker's fetches need. */
const remoteTip = () => import('./remote-tip.js');

/** The head of the base branch: the local one, or the remote's as it was some seconds ago at most. */
export async function tipOf({ repository, base, remote }: Base): Promise<string> {
  return remote ? (await remoteTip()).recentTip({ repository, base, remote }) : localTip(repository, base);
}

/** The head of the base branch as it is now. */
export async function freshTipOf({ repository, base, remote }: Base): Promise<string> {
  return remote ? (await remoteTip()).freshTip({ repository, base, remote }) : localTip(repository, base);
}

export const isAncestor = async (repository: string, commit: string, of: string): Promise<boolean> =>
  (await askGit(repository, ['merge-base', '--is-ancestor', commit, of])) !== undefined;

async function localTip(repository: string, base: string): Promise<string> {
  const tip = await commitOf(repository, `refs/heads/${base}`);
  if (tip) return tip;
  throw new TfwaveError('no-branch', `The base branch ${base} is not in ${repository}.`, 'Put it back, then resume.');
}

export const trackedFiles = (repository: string, commit: string): Promise<string[]> =>
  gitList(repository, ['ls-tree', '-r', '-z', '--name-only', commit]);

export const changedFiles = (repository: string, from: string, to: string): Promise<string[]> =>
  gitList(repository, ['diff-tree', '-r', '-z', '--name-only', '--no-renames', from, to]);

const NEVER_READ = ['.terraform/', '.terragrunt-cache/'].map((pattern) => `--exclude=${pattern}`);

/** Files under `paths` that git does not track, ignored ones included. */
export const untrackedFiles = (repository: string, paths: string[]): Promise<string[]> =>
  gitList(repository, ['--literal-pathspecs', 'ls-files', '-z', '--others', ...NEVER_READ, '--', ...paths]);

const NEVER_AN_INPUT = /(^|\/)(\.terraform|\.terragrunt-cache|terraform\.tfstate\.d)(\/|$)/;

/** What git ignores and a plan might read, Terraform's own files first. A wholly ignored folder is one entry. */
export async function ignoredFiles(repository: string): Promise<string[]> {
  const listing = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  const paths = (await gitList(repository, listing))
    .map((path) => path.replace(/\/$/, ''))
    .filter((path) => !NEVER_AN_INPUT.test(path) && !isState(path) && !isLitter(path));
  return [...paths.filter(isTerraformFile), ...paths.filter((path) => !isTerraformFile(path))];
}

export async function ignoredAmong(repository: string, paths: string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  const { stdout } = await runGit(repository, ['check-ignore', '-z', '--stdin'], { input: paths.join('\0') });
  return new Set(stdout.toString().split('\0'));
}

/** Modified, staged, deleted and new files; not ignored ones. */
export async function uncommittedFiles(repository: string): Promise<string[]> {
  const entries = await gitList(repository, ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all']);
  return entries.map((entry) => entry.slice('XY '.length));
}
