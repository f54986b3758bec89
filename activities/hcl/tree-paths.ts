import { readlink } from 'node:fs/promises';
import { isAbsolute, join, posix, relative } from 'node:path';

const MAX_LINKS = 40;

/** For `.catch`: a path that is not there gives `fallback`, and any other fault is thrown. */
export const ifAbsent =
  <T>(fallback: T) =>
  (error: NodeJS.ErrnoException): T => {
    if (['ENOENT', 'ENOTDIR', 'EISDIR', 'EINVAL', 'ELOOP', 'ENAMETOOLONG'].includes(error.code ?? '')) return fallback;
    throw error;
  };

/** Where a repository path really leads, and the symlinks on the way. Unlike realpath, the target may be absent. */
export async function followLinks(tree: string, path: string): Promise<{ real: string; links: string[] }> {
  const links: string[] = [];
  let real = '.';
  const rest = path.split('/');
  for (let segment = rest.shift(); segment !== undefined; segment = rest.shift()) {
    const next = posix.join(real, segment);
    const named = !['', '.', '..'].includes(segment) && links.length < MAX_LINKS;
    const target = named ? await readlink(join(tree, next)).catch(ifAbsent(undefined)) : undefined;
    if (target === undefined) {
      real = next;
      continue;
    }
    links.push(next);
    rest.unshift(...(isAbsolute(target) ? relative(join(tree, real), target) : target).split('/'));
  }
  return { real, links };
}
