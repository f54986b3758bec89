import { readdir, readFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { isWithin } from '../../domain/terraform/files.js';
import { factsOf } from './file-facts.js';
import { calledPath, isLocalSource, type Module } from './read-module.js';
import { MODULE_DIRECTORY } from './syntax.js';
import { followLinks, ifAbsent } from './tree-paths.js';

const NOT_INPUTS = new Set(['.git', '.terraform', '.terragrunt-cache', 'node_modules']);

/** The paths that a string may name. It can be one path with spaces in it, or a command line with several. */
function pathsIn(text: string, root: string, module: string): string[] {
  const words = text.split(/[\s"'`=:;,|&<>()@]+/);
  const whole =
    /^[^\n"'=;|&]*$/.test(text) && (text.startsWith('.') || text.startsWith(MODULE_DIRECTORY)) ? [text] : [];
  return [...whole, ...words].flatMap((word) => {
    const path = word.replaceAll('\\', '/');
    if (path.startsWith('/') || !path.split('/').includes('..')) return [];
    const [first = '', ...rest] = path.split('/');
    // An unknown start, as in "${local.base}/../x", is most often one of these two directories.
    const starts = first.includes(MODULE_DIRECTORY)
      ? [module]
      : /^[*$]/.test(first)
        ? [root, module]
        : [posix.join(root, first)];
    return starts.map((start) => {
      const known = start.split('/');
      const segments = posix.join(start, ...rest, '.').split('/');
      const open = segments.findIndex((segment, index) => segment !== known[index] && /[*?[{$%]/.test(segment));
      return (open < 0 ? segments : segments.slice(0, open)).join('/') || '.';
    });
  });
}

async function* linksAndVariables(tree: string, directory: string): AsyncGenerator<string> {
  for (const entry of await readdir(join(tree, directory), { withFileTypes: true }).catch(ifAbsent([]))) {
    const path = posix.join(directory, entry.name);
    if (NOT_INPUTS.has(entry.name)) continue;
    if (entry.isDirectory()) yield* linksAndVariables(tree, path);
    else if (entry.isSymbolicLink() || isVariablesFile(path)) yield path;
  }
}

const isVariablesFile = (path: string) => /\.tfvars(\.json)?$/.test(path);

/** Every path outside the root that it may read. Too many is harmless; too few would plan with an input missing. */
export async function reachOf(tree: string, root: string, modules: Module[], varFiles: string[]): Promise<string[]> {
  const variables = new Set(varFiles.map((file) => posix.join(root, file)));
  const paths = new Set(variables);
  for (const { directory, files, calls } of modules) {
    paths.add(directory);
    for (const { source } of calls) if (isLocalSource(source)) paths.add(calledPath(directory, source));
    for (const text of files.flatMap(({ facts }) => facts.climbing)) {
      for (const path of pathsIn(text, root, directory)) paths.add(path);
    }
    for await (const path of linksAndVariables(tree, directory)) {
      paths.add(path);
      if (isVariablesFile(path) && isWithin(root, path)) variables.add(path);
    }
  }
  for (const file of variables) {
    const text = await readFile(join(tree, file), 'utf8').catch(ifAbsent(''));
    const climbing = text.includes('..') ? (await factsOf(file, text)).climbing : [];
    for (const value of climbing) {
      for (const { directory } of modules) {
        // A module may put its own directory before the value.
        const prefixed = directory === root ? value : `${MODULE_DIRECTORY}/${value}`;
        for (const path of pathsIn(prefixed, root, directory)) paths.add(path);
      }
    }
  }
  const reach = new Set<string>();
  for (const path of paths) {
    const { real, links } = await followLinks(tree, path);
    for (const each of [real, ...links]) if (!isWithin(root, each)) reach.add(each);
  }
  return [...reach].sort();
}
