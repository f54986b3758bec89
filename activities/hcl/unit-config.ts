import { existsSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { parseDocument } from 'yaml';
import { isWithin } from '../../domain/terraform/files.js';
import {
  evaluate,
  type Functions,
  fromData,
  isKnown,
  lazily,
  type Members,
  objectOf,
  ofKnown,
  once,
  type Scope,
  stringsIn,
  textOf,
  UNKNOWN,
  type Value,
} from './evaluate.js';
import { type Body, blocksOf, type ParseBody } from './expressions.js';
import { ifAbsent } from './tree-paths.js';

export const UNIT_FILE = 'terragrunt.hcl';

/** One Terragrunt file, as one unit sees it. Paths here are absolute, as those of Terragrunt's functions are. */
export interface Config {
  file: string;
  body: Body;
  scope: Scope;
  /** What `include.NAME` and `read_terragrunt_config` give. */
  exposed: Members;
  included: Config[];
}

export interface UnitFiles {
  own: Config;
  /** The text of each file that evaluation has opened so far. */
  opened: Map<string, string>;
  /** Each path that evaluation has named so far. It may be partly unknown. */
  named: Set<string>;
  /** Adds the paths in a value to `named`. */
  notePaths: (value: Value) => void;
}

// JSON is YAML too.
function decodeData(text: string): Value {
  const document = parseDocument(text, { merge: true, uniqueKeys: false });
  try {
    return document.errors.length > 0 ? UNKNOWN : fromData(document.toJS());
  } catch {
    return UNKNOWN;
  }
}

/** `top` is the repository and `unit` a directory in it. Nothing outside `top` is opened. */
export function openUnit(top: string, unit: string, parse: ParseBody): UnitFiles {
  const opened = new Map<string, string>();
  const named = new Set<string>();
  const readConfigs = new Map<string, () => Value>();
  const exists = (path: string) => isWithin(top, path) && existsSync(path);

  function open(path: string): string | undefined {
    named.add(path);
    if (!isKnown(path) || !exists(path)) return undefined;
    try {
      const text = opened.get(path) ?? readFileSync(path, 'utf8');
      opened.set(path, text);
      return text;
    } catch (error) {
      return ifAbsent(undefined)(error as NodeJS.ErrnoException);
    }
  }

  function notePaths(value: Value): void {
    for (const text of stringsIn(value)) {
      // The repository's own path may hold spaces.
      const marked = text.replaceAll(top, '\0');
      for (const word of new Set([marked, ...marked.split(/[\s"'`=:;,|&<>()@]+/)])) {
        if (!/^(\0|\.\.?\/)[^\n]*$/.test(word) && !/^[^\s/]+\/(\S*\/)?\.\.\/\S*$/.test(word)) continue;
        const path = posix.resolve(unit, word.replaceAll('\0', top));
        // A directory above the unit is a base for other paths, and would make every file an input.
        if (!isWithin(path, unit)) named.add(path);
      }
    }
  }

  function readConfig(path: string, fallback: Value = UNKNOWN): Value {
    const file = exists(posix.join(path, UNIT_FILE)) ? posix.join(path, UNIT_FILE) : path;
    if (open(file) === undefined) return fallback;
    const read = readConfigs.get(file) ?? once(() => load(file, posix.dirname(file)).exposed);
    readConfigs.set(file, read);
    return read();
  }

  function functionsIn(directory: string, parentOf: (name?: Value) => string): Functions {
    const at = (path: Value | undefined) => posix.resolve(directory, textOf(path));
    const file = (path?: Value) => open(at(path)) ?? UNKNOWN;
    const unread = (path?: Value) => {
      named.add(at(path));
      return UNKNOWN;
    };
    return {
      find_in_parent_folders: (name = UNIT_FILE, fallback = UNKNOWN) => {
        for (let above = directory; isKnown(name) && above !== top && isWithin(top, above); ) {
          above = posix.dirname(above);
          const path = posix.join(above, name);
          if (!exists(path)) continue;
          if (!isWithin(path, unit)) named.add(path);
          return path;
        }
        return fallback;
      },
      get_terragrunt_dir: () => directory,
      get_original_terragrunt_dir: () => unit,
      get_parent_terragrunt_dir: parentOf,
      get_repo_root: () => top,
      get_path_from_repo_root: () => posix.relative(top, directory) || '.',
      get_path_to_repo_root: () => posix.relative(directory, top) || '.',
      path_relative_to_include: (name) => posix.relative(parentOf(name), directory) || '.',
      path_relative_from_include: (name) => posix.relative(directory, parentOf(name)) || '.',
      get_env: (_, fallback = UNKNOWN) => fallback || UNKNOWN,
      abspath: ofKnown(at),
      read_terragrunt_config: (path, fallback) => readConfig(at(path), fallback),
      read_tfvars_file: unread,
      sops_decrypt_file: unread,
      filebase64: unread,
      filemd5: unread,
      filesha256: unread,
      fileset: (path, pattern) => unread(`${textOf(path)}/${textOf(pattern)}`),
      fileexists: (path) => (unread(path) && isKnown(path) ? String(exists(at(path))) : UNKNOWN),
      file,
      templatefile: (path, variables = UNKNOWN) => {
        notePaths(variables);
        const text = file(path);
        if (!isKnown(text) || !(variables instanceof Map)) return UNKNOWN;
        const wrapped = parse(`text = <<END_OF_TEMPLATE\n${text}\nEND_OF_TEMPLATE\n`);
        return evaluate(wrapped.attributes.get('text'), { names: variables });
      },
      yamldecode: ofKnown(decodeData),
      jsondecode: ofKnown(decodeData),
    };
  }

  /** An included file is evaluated in the directory of the file that includes it, and cannot include another. */
  function load(file: string, directory: string, isIncluded = false): Config {
    const body = parse(open(file) ?? '');
    const includes = new Map<string, Config>();
    const parentOf = (name?: Value) =>
      posix.dirname((includes.get(textOf(name)) ?? [...includes.values()][0])?.file ?? file);
    const scope: Scope = { names: new Map(), functions: functionsIn(directory, parentOf), escapes: notePaths };
    const locals = lazily(
      blocksOf(body, 'locals').flatMap(({ attributes }) => [...attributes]),
      scope,
    );
    scope.names.set('local', () => locals);
    for (const { labels, attributes } of isIncluded ? [] : blocksOf(body, 'include')) {
      const path = evaluate(attributes.get('path'), scope);
      if (isKnown(path)) includes.set(labels[0] ?? '', load(posix.resolve(directory, path), directory, true));
    }
    const byName = objectOf(Object.fromEntries([...includes].map(([name, { exposed }]) => [name, exposed])));
    scope.names.set('include', () => includes.get('')?.exposed ?? byName);
    const exposed = lazily(body.attributes, scope).set('locals', () => locals);
    for (const { type, attributes } of [...blocksOf(body, 'terraform'), ...blocksOf(body, 'remote_state')]) {
      const members = lazily(attributes, scope);
      exposed.set(type, () => members);
    }
    return { file, body, scope, exposed, included: [...includes.values()] };
  }

  return { own: load(posix.join(unit, UNIT_FILE), unit), opened, named, notePaths };
}
