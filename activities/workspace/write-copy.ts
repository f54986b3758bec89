import { existsSync } from 'node:fs';
import { lstat, mkdir, readdir, rename, rm } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { foldersAbove, isOutside, isState } from '../../domain/terraform/files.js';
import { type FileSource, writeFiles } from '../files/file-sources.js';
import type { Layout } from './layout.js';

/** Replaces all under `folder` with the layout. The copy lies at the repository's own depth, so `../` paths fit. */
export async function writeCopy(folder: string, top: string, layout: Layout, keep?: string): Promise<void> {
  const kept = `${folder}.kept`;
  await rm(kept, { recursive: true, force: true });
  const isKept = keep !== undefined && existsSync(keep);
  if (isKept) await rename(keep, kept);
  await rm(folder, { recursive: true, force: true });
  await mkdir(top, { recursive: true, mode: 0o700 });
  await writeFiles(top, outermost(allFiles(layout)));
  if (!isKept) return;
  await mkdir(dirname(keep), { recursive: true });
  await rename(kept, keep);
}

const allFiles = ({ files, carried }: Layout) => new Map([...carried.files, ...files]);

/** A file under a link would be written through it, into the user's own tree. */
const outermost = (files: Map<string, FileSource>) =>
  [...files].filter(([path]) => !foldersAbove(path).some((folder) => files.has(folder)));

/**
 * Links the rest of the repository in around the copied files. That costs almost nothing, and a path that no reading
 * of the code could foresee still finds its file. Other roots that no check names are left out: there may be thousands.
 */
export async function linkSurroundings(
  top: string,
  layout: Layout,
  isLeftOut: (path: string) => boolean,
): Promise<void> {
  const { tree } = layout;
  const [reads, files] = [[...layout.reads, ...layout.carried.paths], allFiles(layout)];
  const isCopied = (path: string) => [path, ...foldersAbove(path)].some((each) => reads.includes(each));
  const folders = new Set(reads.filter((path) => !isOutside(path)).flatMap(foldersAbove));
  const links: [string, FileSource][] = [];
  for (const folder of folders) {
    const isRealFolder = (await lstat(join(tree.path, folder)).catch(() => undefined))?.isDirectory();
    if (isCopied(folder) || !isRealFolder || foldersAbove(folder).some((each) => files.has(each))) continue;
    for (const entry of await readdir(join(tree.path, folder), { withFileTypes: true })) {
      const path = posix.join(folder, entry.name);
      if (isLeftOut(path) || isCopied(path) || (folders.has(path) && entry.isDirectory())) continue;
      if (!(await lstat(join(top, path)).catch(() => undefined))?.isDirectory())
        links.push([path, { linkTo: join(tree.path, path) }]);
    }
  }
  // The states of other stacks are the other thing around it that moves while a copy is kept.
  await writeFiles(top, [...links, ...outermost(files).filter(([path]) => isState(path))]);
}
