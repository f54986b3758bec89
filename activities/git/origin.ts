import { resolve } from 'node:path';
import { isUrl, parseRemoteUrl, type RemoteUrl } from '../../domain/remote-url.js';
import { askGit, git } from './git.js';

export interface Origin extends RemoteUrl {
  /** What the checkout calls it. */
  name: string;
}

/** The remote that `base` tracks, or else `origin`, or else the only one. */
export async function originOf(repository: string, base: string): Promise<Origin | undefined> {
  const names = (await git(repository, ['remote'])).split('\n').filter(Boolean);
  const tracked = await askGit(repository, ['config', '--get', `branch.${base}.remote`]);
  const name = [tracked, 'origin', names.length === 1 ? names[0] : undefined].find(
    (each) => each && names.includes(each),
  );
  const text = name && (await askGit(repository, ['remote', 'get-url', '--', name]));
  const url = text && parseRemoteUrl(isUrl(text) ? text : resolve(repository, text));
  return name && url ? { ...url, name } : undefined;
}
