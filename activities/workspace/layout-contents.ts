import { readFile } from 'node:fs/promises';
import { posix } from 'node:path';
import { keyedHash } from '../../domain/hashes.js';
import { isConfiguration, isState, isTerraformFile, isVariables } from '../../domain/terraform/files.js';
import { type FileSource, fewAtATime, hashOfSource } from '../files/file-sources.js';
import type { Layout } from './layout.js';

export interface Fingerprint {
  /** Committed files, and the local ones that Terraform loads or the code names. These go into the digest. */
  inputs: [path: string, hash: string][];
  /** All files. A stray one that changes is reason to plan again, but not to ask for approval again. */
  files: string;
}

export async function fingerprintOf({ files, local }: Layout, key: string): Promise<Fingerprint> {
  const entries = [...files].filter(([path]) => !isState(path)).sort(([a], [b]) => (a < b ? -1 : 1));
  const hashes = await fewAtATime.map(
    entries,
    async ([path, source]): Promise<[string, string]> => [path, keyedHash(key, await hashOfSource(source))],
  );
  const isDoubtful = (path: string) => local.has(path) && !isTerraformFile(path);
  const code = [...local].some((path) => isDoubtful(path)) ? await codeOf(entries) : '';
  return {
    inputs: hashes.filter(([path]) => !isDoubtful(path) || code.includes(posix.basename(path))),
    files: keyedHash(key, hashes),
  };
}

async function codeOf(entries: [string, FileSource][]): Promise<string> {
  const texts = await fewAtATime.map(
    entries.filter(([path]) => isTerraformFile(path)),
    ([, source]) => ('copyOf' in source ? readFile(source.copyOf, 'utf8') : 'text' in source ? source.text : ''),
  );
  return texts.join('\n');
}

/** Without a plan nothing says which variables are sensitive, so each of their values is taken to be. */
export async function variableValues({ files }: Layout, env: NodeJS.ProcessEnv): Promise<string[]> {
  const entries = [...files];
  const variables = await codeOf(entries.filter(([path]) => isVariables(path)));
  const defaults = (await codeOf(entries.filter(([path]) => isConfiguration(path)))).match(/\bdefault\s*=.*/g) ?? [];
  const given = Object.entries(env).flatMap(([name, value]) => (name.startsWith('TF_VAR_') && value ? [value] : []));
  const text = [variables, ...defaults, ...given].join('\n');
  const quoted = [...text.matchAll(/"((?:[^"\\\n]|\\.)+)"(?!\s*:)/g)].map(([, literal = '']) => literal);
  const heredocs = [...variables.matchAll(/<<-?(\w+)\r?\n(.*?)\n\s*\1/gs)].map(([, , body = '']) => body);
  return [...given, ...quoted, ...heredocs];
}
