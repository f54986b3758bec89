import { lstat, realpath, stat, writeFile } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { topOf } from '../activities/git/repository.js';
import { messageOf, TfwaveError } from '../domain/errors.js';
import type { Proposal, Wishes } from '../domain/proposal/propose.js';

export interface InitOptions extends Wishes {
  /** Where to look for stacks. Default: the current directory. */
  directory?: string | undefined;
  /** Default: campaign.yaml in `directory`. */
  out?: string | undefined;
  /** Replace `out` if it exists. */
  force?: boolean | undefined;
}

export interface Initialised extends Proposal {
  file: string;
}

const exists = (file: string) =>
  new TfwaveError(
    'file-exists',
    `${file} exists already.`,
    'Replace it with --force, or name another file with --out.',
  );

async function realDirectory(path: string, next: string): Promise<string> {
  if ((await stat(path).catch(() => undefined))?.isDirectory()) return realpath(path);
  throw new TfwaveError('no-directory', `${path} is not a directory.`, next);
}

/** Finds the stacks under a directory and writes a commented contract. It needs no server, Terraform or credentials. */
export async function init({ directory = '.', out, force = false, ...wishes }: InitOptions = {}): Promise<Initialised> {
  const searched = await realDirectory(directory, 'Give the directory that holds the stacks.');
  const repository = await topOf(searched);
  const file = resolve(out ?? join(directory, 'campaign.yaml'));
  await realDirectory(dirname(file), 'Create it, or name another file with --out.');
  if (!force && (await lstat(file).catch(() => undefined))) throw exists(file);

  // The parsers are heavy, and no other use of the library needs them.
  const [{ discover }, { propose }, { contractText }] = await Promise.all([
    import('../activities/discovery/discover.js'),
    import('../domain/proposal/propose.js'),
    import('../domain/proposal/contract-text.js'),
  ]);
  const findings = await discover(repository, relative(repository, searched) || '.');
  const proposal = propose(findings, wishes);
  const text = contractText(proposal, proposal.terragrunt ? findings.allUnits : findings.allRoots);
  await (force ? writeFileAtomic(file, text) : writeFile(file, text, { flag: 'wx' })).catch((error: unknown) => {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') throw exists(file);
    throw new TfwaveError(
      'file-unwritable',
      `Cannot write ${file}: ${messageOf(error)}.`,
      'Name another file with --out.',
    );
  });
  return { file, ...proposal };
}
