/** A git remote's address, without the credentials that its URL may have held. */
export interface RemoteUrl {
  /** In lower case, without a port. Empty for a repository on disk. */
  host: string;
  /** Such as `acme/infra`, or an absolute path for a repository on disk. */
  path: string;
  /** Safe to store and show. */
  url: string;
  /** The same for every spelling of one repository, over SSH or HTTPS. */
  id: string;
}

const HOST = String.raw`(\w[\w.-]*|\[[\da-f:]+\])`;
const USER = String.raw`(?:(?!-)[^\s/@]*@)?`;
const PATH = String.raw`((?![-:])[^\p{Cc}@?#]+)`;
const WITH_SCHEME = new RegExp(String.raw`^(https?|ssh|git)://${USER}${HOST}(:\d+)?/${PATH}$`, 'iu');
const SCP_STYLE = new RegExp(String.raw`^(?:\w[\w.-]*@)?${HOST}:(?!//)${PATH}$`, 'iu');
const ON_DISK = /^(?:file:\/\/)?(\/\P{Cc}+)$/u;
const IGNORING_CASE = new Set(['github.com', 'gitlab.com']);
/** Where those two serve SSH on port 443. */
const SSH_HOSTS = new Map([
  ['ssh.github.com', 'github.com'],
  ['altssh.gitlab.com', 'gitlab.com'],
]);

/** As git tells them apart: a colon before any slash makes a URL. */
export const isUrl = (text: string): boolean => /^[^/]*:/.test(text);

const bare = (path: string) => path.replace(/\/$/, '').replace(/\/?\.git$/, '');

/**
 * Undefined for whatever git could take for an option or a transport helper such as `ext::`, and for a URL whose
 * credentials cannot be told from the rest.
 */
export function parseRemoteUrl(text: string): RemoteUrl | undefined {
  const [, onDisk] = ON_DISK.exec(text) ?? [];
  if (onDisk) return { host: '', path: bare(onDisk), url: `file://${onDisk}`, id: bare(onDisk) };
  const [, scheme, host, port = '', path] = WITH_SCHEME.exec(text) ?? [];
  if (scheme && host && path) return hosted(host, path, `${scheme}://${host}${port}/${path}`);
  const [, scpHost, scpPath] = SCP_STYLE.exec(text) ?? [];
  return scpHost && scpPath ? hosted(scpHost, scpPath, `${scpHost}:${scpPath}`) : undefined;
}

function hosted(name: string, spelled: string, url: string): RemoteUrl {
  const host = SSH_HOSTS.get(name.toLowerCase()) ?? name.toLowerCase();
  const path = bare(spelled).replace(/^\/+/, '');
  return { host, path, url, id: `${host}/${IGNORING_CASE.has(host) ? path.toLowerCase() : path}` };
}
