import { createHash } from 'node:crypto';
import { constants, createReadStream } from 'node:fs';
import { copyFile, lstat, mkdir, readlink, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import pLimit from 'p-limit';

/** Where the content of a file that is yet to be written comes from. */
export type FileSource = { text: string } | { copyOf: string } | { linkTo: string };

/** Keeps a root with thousands of files below the limit on open files. */
export const fewAtATime = pLimit(32);

/** A file or a symbolic link as it is, or undefined if there is none. */
export async function sourceAt(path: string): Promise<FileSource | undefined> {
  const stats = await lstat(path).catch(() => undefined);
  if (stats?.isSymbolicLink()) return { linkTo: await readlink(path) };
  return stats?.isFile() ? { copyOf: path } : undefined;
}

export async function writeFiles(top: string, files: Iterable<readonly [string, FileSource]>): Promise<void> {
  await fewAtATime.map([...files], async ([path, source]) => {
    const file = join(top, path);
    await mkdir(dirname(file), { recursive: true });
    // Writing through a link that is already there would change what it points to.
    await rm(file, { force: true });
    if ('text' in source) await writeFile(file, source.text);
    else if ('linkTo' in source) await symlink(source.linkTo, file);
    else await copyFile(source.copyOf, file, constants.COPYFILE_FICLONE);
  });
}

export async function hashOfSource(source: FileSource): Promise<string> {
  const hash = createHash('sha256');
  if ('copyOf' in source) await pipeline(createReadStream(source.copyOf), hash, { end: false });
  else hash.update('text' in source ? source.text : `link:${source.linkTo}`);
  return hash.digest('hex');
}
