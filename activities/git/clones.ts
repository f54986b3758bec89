import { mkdir, realpath, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { TfwaveError } from '../../domain/errors.js';
import { sha256 } from '../../domain/hashes.js';
import { isUrl, parseRemoteUrl, type RemoteUrl } from '../../domain/remote-url.js';
import { withFileLock } from '../files/file-lock.js';
import { foldersIn } from '../files/folders-in.js';
import { askGit, git } from './git.js';
import { fetchRefs, type Tracked } from './remote.js';
import { betweenFetches } from './remote-tip.js';
import { commitOf } from './repository.js';

/** An entry of TFWAVE_REPOSITORIES that is a URL. */
export interface ServedRemote extends RemoteUrl {
  /** As the worker's owner wrote it, so it may hold credentials. */
  entry: string;
}

/** An input that someone puts into a clone counts, even if what ignores it in their checkout is not committed. */
const LOCAL_INPUTS = ['tf', 'tofu', 'tfvars'].map((kind) => `*.${kind}\n*.${kind}.json\n`).join('');

export const servedRemotes = (entries: string[] = []): ServedRemote[] =>
  entries.flatMap((entry, index) => {
    if (!isUrl(entry)) return [];
    const url = parseRemoteUrl(entry);
    if (url) return [{ ...url, entry }];
    throw new TfwaveError(
      'bad-setting',
      `Entry ${index + 1} of TFWAVE_REPOSITORIES is neither a path nor a URL that tfwave can clone.`,
      'Use https://, ssh://, file:// or git@host:path, and percent-encode any credentials in it.',
    );
  });

const folderName = (text: string) => `${text.replace(/[^\w-]+/g, '_').slice(-40)}-${sha256(text).slice(0, 8)}`;
const clonesOf = (home: string, { id }: RemoteUrl) => join(home, 'clones', folderName(id));

const pointAt = (repository: string, { entry }: ServedRemote) =>
  git(repository, ['config', 'remote.origin.url', entry]);

/** One clone for each base branch, since each has that branch checked out. It is empty until the first fetch. */
export async function openClone(home: string, served: ServedRemote, base: string): Promise<Tracked> {
  const folder = join(clonesOf(home, served), folderName(base));
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const repository = await realpath(folder);
  await withFileLock(`${repository}.lock`, async () => {
    await git(repository, ['init', '--quiet']);
    await mkdir(join(repository, '.git', 'info'), { recursive: true });
    await writeFile(join(repository, '.git', 'info', 'exclude'), LOCAL_INPUTS);
    await pointAt(repository, served);
  });
  return { repository, base, remote: { name: 'origin', url: served.url, cloned: true } };
}

/** At a worker's start, so that running campaigns take up a URL whose credentials were renewed. */
export async function repointClones(home: string, entries: string[] | undefined): Promise<void> {
  for (const served of servedRemotes(entries).toReversed()) {
    for (const name of await foldersIn(clonesOf(home, served))) {
      const repository = join(clonesOf(home, served), name);
      await git(repository, ['init', '--quiet']);
      await pointAt(repository, served);
    }
  }
}

/** Brings the fixes into a clone, and keeps them there after their branch is deleted. */
export const fetchFixes = (clone: Tracked, fixes: string): Promise<void> =>
  betweenFetches(clone, async () => {
    const { repository, remote } = clone;
    await fetchRefs(clone, ['+refs/heads/*:refs/tfwave/heads/*', '+refs/tags/*:refs/tfwave/tags/*']);
    const commit = await commitOf(repository, fixes);
    if (!commit || !(await askGit(repository, ['for-each-ref', '--count=1', `--contains=${commit}`, 'refs/tfwave']))) {
      throw new TfwaveError(
        'not-pushed',
        `change.fixes is at commit ${fixes}, which no branch or tag of ${remote.url} has.`,
        'Push it, then try again.',
      );
    }
    await git(repository, ['update-ref', `refs/tfwave/fixes/${commit}`, commit]);
  });
