import { mkdir, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { TfwaveError } from '../../domain/errors.js';
import { isLockfile } from '../../domain/terraform/files.js';
import { sourceAt } from '../files/file-sources.js';
import { askGit, gitBytes, gitList, runGit } from './git.js';

interface Blob {
  mode: string;
  id: string;
  /** The content, if git does not have it. */
  text?: string;
}

/** One file's change. A side is absent where the file is. */
export interface Fix {
  path: string;
  from?: Blob | undefined;
  to?: Blob | undefined;
  /** It is in the base branch from before an amendment, and is kept only so that it can be taken out. */
  landed?: boolean;
}

const SYMLINK = '120000';
const EXECUTABLE = '100755';

const blob = (mode = '', id = ''): Blob | undefined => (/^0+$/.test(id) ? undefined : { mode, id });

/** What the fixes' branch changed since it left the base. Its lockfiles are left out: Terraform writes those. */
export async function readFixes(repository: string, base: string, fixes: string): Promise<Fix[]> {
  const fork = await askGit(repository, ['merge-base', base, fixes]);
  if (!fork) {
    throw new TfwaveError(
      'bad-fixes',
      'change.fixes shares no history with the base branch.',
      'Branch it from the base branch.',
    );
  }
  const fields = await gitList(repository, [
    'diff-tree',
    '-r',
    '-z',
    '--no-renames',
    '--ignore-submodules',
    fork,
    fixes,
  ]);
  return fields.flatMap((field, index) => {
    const path = fields[index + 1];
    if (index % 2 === 1 || path === undefined || isLockfile(path)) return [];
    const [fromMode, toMode, fromId, toId] = field.slice(1).split(' ');
    return [{ path, from: blob(fromMode, fromId), to: blob(toMode, toId) }];
  });
}

export const reversed = ({ path, from, to }: Fix): Fix => ({ path, from: to, to: from });

export interface Patched {
  changed: string[];
  /** Where the commit and the fix changed the same lines. There the commit's lines were kept. */
  conflicts: string[];
}

/** Merges each fix in turn into `tree`, a checkout. */
export async function patchTree(repository: string, tree: string, fixes: Fix[]): Promise<Patched> {
  const patched: Patched = { changed: [], conflicts: [] };
  const contentOf = async (path: string, blob: Blob | undefined) =>
    blob &&
    (blob.text === undefined
      ? gitBytes(repository, ['cat-file', '--filters', `--path=${path}`, blob.id])
      : Buffer.from(blob.text));
  const isSame = (a: Buffer | undefined, b: Buffer | undefined) => (a && b ? a.equals(b) : a === b);

  for (const { path, from, to } of fixes) {
    const file = join(tree, path);
    const source = await sourceAt(file);
    const ours = source && ('linkTo' in source ? Buffer.from(source.linkTo) : await readFile(file));
    const [base, theirs] = await Promise.all([contentOf(path, from), contentOf(path, to)]);
    if (isSame(ours, theirs)) continue;
    let content = theirs;
    if (!isSame(ours, base)) {
      const merged = ours && base && theirs && (await mergeLines(tree, [ours, base, theirs]));
      if (!merged || merged.conflict) patched.conflicts.push(path);
      if (!merged || merged.content.equals(ours)) continue;
      content = merged.content;
    }
    patched.changed.push(path);
    await rm(file, { force: true });
    if (!content) continue;
    await mkdir(dirname(file), { recursive: true });
    if (to?.mode === SYMLINK) await symlink(content.toString(), file);
    else await writeFile(file, content, { mode: to?.mode === EXECUTABLE ? 0o755 : 0o644 });
  }
  return patched;
}

async function mergeLines(near: string, sides: Buffer[]): Promise<{ content: Buffer; conflict: boolean } | undefined> {
  const scratch = await mkdtemp(`${near}.merge-`);
  try {
    const names = sides.map((_, index) => String(index));
    await Promise.all(sides.map((side, index) => writeFile(join(scratch, String(index)), side)));
    const clean = await runGit(scratch, ['merge-file', '--stdout', ...names]);
    if (clean.exitCode === 0) return { content: clean.stdout, conflict: false };
    const ours = await runGit(scratch, ['merge-file', '--stdout', '--ours', ...names]);
    return ours.exitCode === 0 ? { content: ours.stdout, conflict: true } : undefined;
  } finally {
    await rm(scratch, { recursive: true });
  }
}
