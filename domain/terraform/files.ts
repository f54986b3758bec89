export const LOCKFILE = '.terraform.lock.hcl';
export const ERRORED_STATE = 'errored.tfstate';

export const isLockfile = (path: string): boolean => path === LOCKFILE || path.endsWith(`/${LOCKFILE}`);
export const isConfiguration = (path: string): boolean => /\.(tf|tofu)(\.json)?$/.test(path);
export const isVariables = (path: string): boolean => /\.tfvars(\.json)?$/.test(path);
export const isTerraformFile = (path: string): boolean =>
  isLockfile(path) || isConfiguration(path) || isVariables(path);

export const isState = (path: string): boolean => path.endsWith('.tfstate');
/** Where `init` looks for a local state. One that it finds there it moves into the backend, and then empties. */
export const isDefaultStateOf = (root: string, path: string): boolean =>
  ['terraform.tfstate', 'terraform.tfstate.d'].some((name) => isWithin(root === '.' ? name : `${root}/${name}`, path));
/** What Terraform leaves behind in a root, and some repositories commit: its data folder, state backups and lock notes. */
export const isLitter = (path: string): boolean =>
  /(^|\/)\.terraform\/|\.tfstate(\.\d+)?\.(backup|lock\.info)$/.test(path);

/** Whether a repository-relative path is `folder` or lies under it. */
export const isWithin = (folder: string, path: string): boolean =>
  folder === '.' ? !isOutside(path) : path === folder || path.startsWith(`${folder}/`);

export const isOutside = (path: string): boolean => path === '..' || path.startsWith('../');

/** The folders that hold a repository-relative path, nearest first, down to `.`. */
export function foldersAbove(path: string): string[] {
  if (path === '.') return [];
  const names = path.split('/');
  return names.map((_, depth) => names.slice(0, names.length - 1 - depth).join('/') || '.');
}
