import { posix } from 'node:path';
import pLimit from 'p-limit';
import type { Engine } from '../../domain/provider-address.js';
import { LOCKFILE } from '../../domain/terraform/files.js';
import { calledPath, configNames, isLocalSource, readModule } from './read-module.js';
import { followLinks } from './tree-paths.js';

const OPEN_FILES = 16;
const LOCAL_SOURCE = /\bsource\b[^"\n]{0,200}(?:"\s*:\s*)?"(\.[^"\n]*)"/g;
export const DOWNLOADED = /(^|\/)(\.terraform|\.terragrunt-cache|node_modules)\//;

/** Of the tracked `files`, the directories that Terraform runs in. */
export async function findRoots(tree: string, files: string[], engine: Engine): Promise<string[]> {
  const names = new Map<string, string[]>();
  for (const file of files.filter((each) => !DOWNLOADED.test(each))) {
    const siblings = names.get(posix.dirname(file)) ?? [];
    siblings.push(posix.basename(file));
    names.set(posix.dirname(file), siblings);
  }
  const candidates = [...names].filter(([, each]) => configNames(each, engine).length > 0);
  const limit = pLimit(OPEN_FILES);
  const called = new Set<string>();
  await limit.map(candidates, async ([directory]) => {
    // Parsing is the slow part, and most files call only modules that are known already.
    const mayCallAnother = (text: string) =>
      text.includes('module') &&
      [...text.matchAll(LOCAL_SOURCE)].some(([, source = '']) => !called.has(calledPath(directory, source)));
    const { calls } = await readModule(tree, directory, engine, mayCallAnother);
    for (const { source } of calls) if (isLocalSource(source)) called.add(calledPath(directory, source));
  });
  const modules = new Set(await limit.map([...called], async (path) => (await followLinks(tree, path)).real));
  const roots = await limit.map(candidates, async ([directory, each]) => {
    if (!modules.has(directory) || each.includes(LOCKFILE)) return [directory];
    const { backend } = await readModule(tree, directory, engine, (text) => /\b(backend|cloud)\b/.test(text));
    return backend ? [directory] : [];
  });
  return roots.flat().sort();
}
