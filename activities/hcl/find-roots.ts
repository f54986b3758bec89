import { posix } from 'node:path';
import pLimit from 'p-limit';
import type { Engine } from '../../domain/provider-address.js';
import { LOCKFILE } from './lockfile.js';
import { calledPath, configNames, isLocalSource, readModule } from './read-module.js';
import { followLinks } from './tree-paths.js';

const OPEN_FILES = 16;
const DOWNLOADED = /(^|\/)(\.terraform|\.terragrunt-cache|node_modules)\//;

/** Of the tracked `files`, the directories that Terraform runs in. */
export async function findRoots(tree: string, files: string[], engine: Engine): Promise<string[]> {
  const names = new Map<string, string[]>();
  for (const file of files.filter((each) => !DOWNLOADED.test(each))) {
    const siblings = names.get(posix.dirname(file)) ?? [];
    siblings.push(posix.basename(file));
    names.set(posix.dirname(file), siblings);
  }
  const candidates = [...names].filter(([, each]) => configNames(each, engine).length > 0);
  const called = new Set<string>();
  const certain = new Set<string>();
  const limit = pLimit(OPEN_FILES);
  await limit.map(candidates, async ([directory, each]) => {
    const { calls, backend } = await readModule(tree, directory, engine, /\b(module|backend|cloud)\b(?!\.)/);
    if (backend || each.includes(LOCKFILE)) certain.add(directory);
    for (const { source } of calls) if (isLocalSource(source)) called.add(calledPath(directory, source));
  });
  const modules = new Set(await limit.map([...called], async (path) => (await followLinks(tree, path)).real));
  return candidates
    .map(([directory]) => directory)
    .filter((directory) => certain.has(directory) || !modules.has(directory))
    .sort();
}
