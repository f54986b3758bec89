import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { TfwaveError } from '../../domain/errors.js';
import { installAdvice, type Tool } from './tools.js';

/** The absolute path that `name` has on the PATH of `env`. */
export function findProgram(name: string, env: NodeJS.ProcessEnv): string | undefined {
  const folders = (env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, name)).find(isProgram);
}

export const withOnPath = (env: NodeJS.ProcessEnv, ...folders: string[]): NodeJS.ProcessEnv => ({
  ...env,
  PATH: [...folders, env.PATH].filter(Boolean).join(delimiter),
});

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function requireOnWorker(tool: Tool, env: NodeJS.ProcessEnv): string {
  const program = findProgram(tool, env);
  if (program) return program;
  throw new TfwaveError(
    'missing-binary',
    `The contract needs ${tool}, which is not on the worker's PATH.`,
    `${installAdvice(tool)} Then restart the worker.`,
  );
}
