import { readFile, realpath, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { originOf } from '../activities/git/origin.js';
import { commitOf, ignoredFiles, locate } from '../activities/git/repository.js';
import { MOST_IGNORED_FILES, type StartRequest } from '../domain/campaign/start-request.js';
import { readContract } from '../domain/contract/read-contract.js';
import type { Contract } from '../domain/contract/schema.js';
import { messageOf, TfwaveError } from '../domain/errors.js';

/** The reader has a lower limit with a better message. This one only keeps a huge file from being loaded. */
const LARGEST_FILE = 64 * 2 ** 20;

export async function loadContract(file: string): Promise<Contract> {
  let text: string;
  try {
    if ((await stat(file)).size > LARGEST_FILE) throw new Error('it is far too large for a contract');
    text = await readFile(file, 'utf8');
  } catch (error) {
    throw new TfwaveError(
      'contract-unreadable',
      `Cannot read ${file}: ${messageOf(error)}.`,
      'Give the path of a campaign.yaml.',
    );
  }
  return readContract(text, file);
}

/** What a worker on another machine needs in order to clone, and to know what its clone lacks. */
export async function describeRemote({
  repository,
  base,
}: {
  repository: string;
  base: string;
}): Promise<StartRequest['remote']> {
  const origin = await originOf(repository, base);
  return origin && { url: origin.url, ignoredFiles: (await ignoredFiles(repository)).slice(0, MOST_IGNORED_FILES) };
}

/** A contract, with the commits that it means in the repository that holds it. */
export async function loadContractInRepository(file: string) {
  const contract = await loadContract(file);
  const { repository, base, commit } = await locate(await realpath(dirname(file)));
  const { fixes } = contract.change;
  const fixesCommit = fixes === undefined ? undefined : await commitOf(repository, fixes);
  if (fixes !== undefined && !fixesCommit) {
    throw new TfwaveError(
      'bad-fixes',
      `${file}: change.fixes names ${fixes}, which is not in ${repository}.`,
      'Fetch or create that branch.',
    );
  }
  return { contract, repository, base, commit, fixesCommit };
}
