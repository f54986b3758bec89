import { posix } from 'node:path';
import pLimit from 'p-limit';
import type { Findings, FoundRoot } from '../../domain/proposal/findings.js';
import { stageOf } from '../../domain/proposal/stages.js';
import { foldersAbove, isWithin, LOCKFILE } from '../../domain/terraform/files.js';
import { gitList } from '../git/git.js';
import { commitOf, ignoredAmong, trackedFiles, uncommittedFiles } from '../git/repository.js';
import { DOWNLOADED, findRoots } from '../hcl/find-roots.js';
import { configNames } from '../hcl/read-module.js';
import { findUnits } from '../hcl/read-unit.js';
import { connect, type Links, linksOf, OPEN_ROOTS } from './dependencies.js';
import { type EngineChoice, findEngine } from './engine.js';
import { excuseOf } from './excuses.js';
import { readRootCode } from './root-code.js';
import { factsOfCode, lockedIn } from './root-facts.js';
import { SETTINGS_PATHSPECS, settingsFilesByRoot, stacksOf } from './stack-files.js';

const TERRAFORM_FILE = /\.(tf|tofu|tfvars)(\.json)?$|\.hcl$/;

async function filesOf(repository: string) {
  const [commit, changed, ignored] = await Promise.all([
    commitOf(repository, 'HEAD'),
    uncommittedFiles(repository),
    gitList(repository, [
      'ls-files',
      '-z',
      '--others',
      '--exclude=.terraform/',
      '--exclude=.terragrunt-cache/',
      '--exclude=node_modules/',
      '--',
      ...SETTINGS_PATHSPECS,
    ]),
  ]);
  const own = (files: string[]) => files.filter((file) => !DOWNLOADED.test(file));
  // Before the first commit, what is about to be committed is all that there is to go by.
  const files = own(commit ? await trackedFiles(repository, commit) : changed);
  const uncommitted = new Set(changed);
  return { files, changed: own(changed), ignored: ignored.filter((file) => !uncommitted.has(file)) };
}

/** A stack of a root with several is `root/label`, made distinct from every directory and free of wildcards. */
function stackNamer(directories: string[]) {
  const taken = new Set(directories);
  return (root: string, label: string): string => {
    if (label === '') return root;
    const base = posix.join(root, label).replace(/[*?[\]{}]|^[-!]/g, '_');
    let name = base;
    for (let count = 2; taken.has(name); count++) name = `${base}-${count}`;
    taken.add(name);
    return name;
  };
}

/** Reads the stacks under `scope` from the repository's working tree. It runs nothing but git. */
export async function discover(repository: string, scope: string): Promise<Findings> {
  const { files, changed, ignored } = await filesOf(repository);
  const stated = await findEngine(repository, scope, files);
  const engine = stated?.engine ?? 'terraform';
  const allRoots = await findRoots(repository, files, engine);
  const allUnits = await findUnits(repository, files);
  const units = new Set(allUnits);
  const inScope = (path: string) => isWithin(scope, path);
  const paths = [...new Set([...allRoots, ...allUnits])].filter(inScope).sort();
  const codeDirectories = new Set(
    files.filter((file) => configNames([posix.basename(file)], engine).length > 0).map((file) => posix.dirname(file)),
  );
  const settingsOf = settingsFilesByRoot([...files, ...ignored], allRoots, new Set([...codeDirectories, ...allUnits]));
  const tracked = new Set(files);
  const lockfileOf = (root: string) => posix.join(root, LOCKFILE);
  const ignoredLocks = await ignoredAmong(
    repository,
    paths.map((root) => `./${lockfileOf(root)}`),
  );
  const withVarFiles = new Set(
    [...files, ...ignored].filter((file) => file.includes('.tfvars')).map((file) => posix.dirname(file)),
  );
  const environmentParents = new Set(
    paths
      .flatMap((path) => [path, ...foldersAbove(path)])
      .filter((path) => posix.basename(path).toLowerCase() !== 'test' && stageOf(posix.basename(path)) !== 'unstated')
      .map((path) => posix.dirname(path)),
  );

  const read = await pLimit(OPEN_ROOTS).map(paths, async (path) => {
    const code = await readRootCode(repository, path, engine, units.has(path));
    return { path, code, ...(await stacksOf(repository, path, code, settingsOf(path))) };
  });
  const runByUnits = new Set(
    read.flatMap(({ code }) => (code.unit ? code.modules.map(({ directory }) => directory) : [])),
  );
  const nameOf = stackNamer([...allRoots, ...allUnits]);
  const named = read
    .filter(({ path }) => units.has(path) || !runByUnits.has(path))
    .map((root) => ({
      ...root,
      shapes: root.shapes.map((shape) => ({ ...shape, root: root.path, name: nameOf(root.path, shape.label) })),
    }));

  const links: Links[] = [];
  const roots = await pLimit(OPEN_ROOTS).map(named, async ({ path, code, shapes, doubts, hasLocalState }) => {
    const lockfile: FoundRoot['lockfile'] = tracked.has(lockfileOf(path))
      ? 'committed'
      : ignoredLocks.has(`./${lockfileOf(path)}`)
        ? 'ignored'
        : 'absent';
    const locked = lockfile === 'absent' ? new Map<string, string>() : await lockedIn(repository, path);
    const excuse = await excuseOf(code, {
      path: posix.relative(scope, path),
      hasLocalState,
      hasLockfile: lockfile === 'committed',
      hasVarFiles: withVarFiles.has(path) || settingsOf(path).length > 0,
      amongEnvironments: [path, ...foldersAbove(path)].some(
        (each) => posix.basename(each).toLowerCase() === 'test' && environmentParents.has(posix.dirname(each)),
      ),
    });
    for (const shape of excuse ? [] : shapes) links.push(await linksOf(repository, shape, code));
    return {
      ...factsOfCode(code),
      path,
      isUnit: code.unit !== undefined,
      excuse: excuse ?? (locked ? undefined : ('unreadable-lockfile' as const)),
      lockfile,
      locked: locked ?? new Map<string, string>(),
      doubts,
      stacks: shapes,
    };
  });
  const connections = connect(links);
  const rootPaths = new Set(roots.map(({ path }) => path));
  return {
    ...(stated ?? engineOfUnits(read.map(({ code }) => code.unit?.binary))),
    roots: roots.map((root) => ({
      ...root,
      stacks: root.stacks.map((stack) => ({ ...stack, needs: [], unmatched: [], ...connections.get(stack.name) })),
    })),
    calledModules: [...codeDirectories].filter((path) => inScope(path) && !rootPaths.has(path)),
    allRoots,
    allUnits,
    uncommitted: changed.filter((file) => inScope(file) && TERRAFORM_FILE.test(file)),
  };
}

const engineOfUnits = (binaries: (string | undefined)[]): EngineChoice =>
  binaries.some((binary) => binary?.endsWith('tofu'))
    ? { engine: 'tofu', engineReason: 'terraform_binary names OpenTofu.' }
    : { engine: 'terraform', engineReason: 'Nothing in the repository points to OpenTofu. For that, write tofu.' };
