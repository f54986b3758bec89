import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type FileSource, writeFiles } from '../files/file-sources.js';
import { askGit, git } from './git.js';

export interface NewCommit {
  parent: string;
  /** `undefined` deletes the file. */
  files: Map<string, FileSource | undefined>;
  message: string;
  author: string;
  /** Fixed, so that making the same commit again gives the same id. */
  date: number;
}

/** Makes a commit without a checkout: the user's working tree and index are not touched. */
export async function commitFiles(repository: string, scratchFolder: string, commit: NewCommit): Promise<string> {
  const scratch = await mkdtemp(join(scratchFolder, 'commit-'));
  const tree = join(scratch, 'tree');
  const identity = { NAME: 'tfwave', EMAIL: commit.author, DATE: `@${Math.floor(commit.date / 1000)} +0000` };
  const env = {
    GIT_INDEX_FILE: join(scratch, 'index'),
    ...Object.fromEntries(
      Object.entries(identity).flatMap(([key, value]) => [
        [`GIT_AUTHOR_${key}`, value],
        [`GIT_COMMITTER_${key}`, value],
      ]),
    ),
  };
  try {
    await mkdir(tree);
    await writeFiles(
      tree,
      [...commit.files].flatMap(([path, source]) => (source ? [[path, source] as const] : [])),
    );
    await git(repository, ['read-tree', '--no-sparse-checkout', commit.parent], { env });
    const input = [...commit.files.keys()].join('\0');
    await git(repository, [`--work-tree=${tree}`, 'update-index', '--add', '--remove', '-z', '--stdin'], {
      env,
      input,
    });
    const treeId = await git(repository, ['write-tree'], { env });
    return await git(repository, ['commit-tree', treeId, '-p', commit.parent], { env, input: commit.message });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** False if someone has the branch checked out, in which case git leaves it alone. */
export const moveBranch = async (repository: string, branch: string, commit: string): Promise<boolean> =>
  (await askGit(repository, ['branch', '--force', '--no-track', branch, commit])) !== undefined;

export const deleteBranch = async (repository: string, branch: string): Promise<boolean> =>
  (await askGit(repository, ['branch', '--delete', '--force', branch])) !== undefined;
