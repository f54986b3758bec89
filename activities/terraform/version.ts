import { stat } from 'node:fs/promises';
import { execa } from 'execa';
import { TfwaveError } from '../../domain/errors.js';
import type { Engine } from '../../domain/provider-address.js';
import { findProgram } from '../toolchain/find-program.js';

export interface Cli {
  binary: string;
  version: string;
}

const versions = new Map<string, Promise<string>>();

/** The CLI on PATH. It is asked for its version again only when the file changes. */
export async function findCli(engine: Engine, env: NodeJS.ProcessEnv, wanted?: string): Promise<Cli> {
  const binary = findProgram(engine, env);
  if (!binary) {
    throw new TfwaveError(
      'missing-binary',
      `${engine} is not on the worker's PATH.`,
      'Install it, and restart the worker (`tfwave down`, then `tfwave up --detach`) from a shell that has it.',
    );
  }
  const { ino, mtimeMs, size } = await stat(binary);
  const file = [binary, ino, mtimeMs, size].join();
  const asking = versions.get(file) ?? askVersion(binary, env);
  versions.set(file, asking);
  const version = await asking.catch((error: unknown) => {
    versions.delete(file);
    throw error;
  });
  if (wanted === undefined || wanted === version) return { binary, version };
  throw new TfwaveError(
    'wrong-cli-version',
    `The contract asks for ${engine} ${wanted}, but ${binary} is ${version}.`,
    "Put that version on the worker's PATH, or change change.terraform_cli.",
  );
}

async function askVersion(binary: string, env: NodeJS.ProcessEnv): Promise<string> {
  const { stdout, stderr } = await execa(binary, ['version', '-json'], {
    cwd: '/',
    env,
    extendEnv: false,
    reject: false,
  });
  const version = /"terraform_version": *"([^"]+)"/.exec(stdout)?.[1];
  if (version) return version;
  throw new TfwaveError('broken-binary', `${binary} does not tell its version. ${stderr.trim()}`, 'Install it again.');
}
