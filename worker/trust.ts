import { accessSync, constants } from 'node:fs';
import { messageOf, TfwaveError } from '../domain/errors.js';
import { defaultSignersPath, type Settings } from './settings.js';

export interface Trust {
  /** When it is not `required`, the file applies from the moment it exists. */
  allowedSigners: { path: string; required: boolean };
  repositories?: string[];
}

/** Whose requests a worker acts on, and where. Anyone in a shared namespace can send one, so there both are required. */
export function trustOf(settings: Settings, { embedded }: { embedded: boolean }): Trust {
  const { home, env, repositories } = settings;
  const path = settings.allowedSigners ?? defaultSignersPath(home);
  const required = !embedded || Boolean(env.TFWAVE_ALLOWED_SIGNERS);
  try {
    if (required) accessSync(path, constants.R_OK);
  } catch (error) {
    throw new TfwaveError(
      'allowed-signers-missing',
      `This worker needs an allowed-signers file to tell who may start and approve campaigns: ${messageOf(error)}`,
      'Write one line for each person, as in `ops@example.com ssh-ed25519 AAAA...`, and set TFWAVE_ALLOWED_SIGNERS to its path.',
    );
  }
  if (!embedded && !repositories) {
    throw new TfwaveError(
      'repositories-missing',
      'A worker on a shared server needs the list of repositories whose code it may run.',
      'Set TFWAVE_REPOSITORIES to their paths or remote URLs, separated by commas.',
    );
  }
  return { allowedSigners: { path, required }, repositories };
}
