import { statfs } from 'node:fs/promises';
import { TfwaveError } from '../../domain/errors.js';

export const MIB = 2 ** 20;
export const FREE_SOME_SPACE = 'Free some space (`tfwave prune` may help), then resume.';

export async function requireSpace(folder: string, bytes: number): Promise<void> {
  const { bavail, bsize } = await statfs(folder);
  if (bavail * bsize >= bytes) return;
  const message = `The disk of ${folder} has less than ${Math.ceil(bytes / MIB)} MiB free.`;
  throw new TfwaveError('disk-full', message, FREE_SOME_SPACE);
}
