import { rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { looksSecret } from '../../domain/contract/secrets.js';
import { TfwaveError } from '../../domain/errors.js';
import { readIfThere } from '../files/read-if-there.js';
import type { Backend } from '../hcl/file-facts.js';

export interface LocalState {
  path: string;
  workspaceDir: string;
}

const OVERRIDE = 'zzzz_tfwave_override.tf.json';
const RESOLVED = '.terraform/terraform.tfstate';
const STORAGE_SETTINGS = [
  'bucket',
  'dynamodb_table',
  'kms_key_id',
  'storage_account_name',
  'container_name',
  'resource_group_name',
];

export function refuseRemoteExecution(root: string, backend: Backend | undefined): void {
  if (backend?.type !== 'cloud' && backend?.type !== 'remote') return;
  throw new TfwaveError(
    'remote-execution',
    `${root} uses ${backend.type === 'cloud' ? 'a cloud block' : 'the remote backend'}, whose runs can happen on another machine. There tfwave has no saved plan to apply, and no state to rehearse the way back on.`,
    'Leave its stacks out of the contract.',
  );
}

/** The backend as `init` resolved it. */
export async function resolvedBackend(directory: string) {
  const text = await readIfThere(join(directory, RESOLVED));
  const { type = 'local', config = {} } =
    (JSON.parse(text ?? '{}') as { backend?: { type: string; config: object } }).backend ?? {};
  const settings = Object.entries(config).filter(
    (entry): entry is [string, string] => typeof entry[1] === 'string' && entry[1] !== '',
  );
  return {
    type,
    settings: Object.fromEntries(settings),
    storage: settings.filter(([name]) => STORAGE_SETTINGS.includes(name)).map(([, value]) => value),
    secrets: settings.filter(([name, value]) => looksSecret(name, value)).map(([, value]) => value),
  };
}

export const localStateIn = (root: string, settings: Record<string, string>): LocalState => ({
  path: resolve(root, settings.path ?? 'terraform.tfstate'),
  workspaceDir: resolve(root, settings.workspace_dir ?? 'terraform.tfstate.d'),
});

export const stateFileOf = ({ path, workspaceDir }: LocalState, workspace = 'default'): string =>
  workspace === 'default' ? path : join(workspaceDir, workspace, 'terraform.tfstate');

/** An override replaces whatever backend the root has. A copy with none would plan to create everything. */
export const pointAtLocalState = (directory: string, { path, workspaceDir }: LocalState): Promise<void> =>
  writeFile(
    join(directory, OVERRIDE),
    JSON.stringify({ terraform: { backend: { local: { path, workspace_dir: workspaceDir } } } }),
  );

/** For a directory that is used again. An `init` that saw the backend change would want to migrate the state. */
export async function forgetBackend(directory: string): Promise<void> {
  for (const file of [OVERRIDE, RESOLVED]) await rm(join(directory, file), { force: true });
}
