import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Engine } from '../../domain/provider-address.js';
import { DOWNLOADED } from './find-roots.js';
import { type Module, readModules } from './read-module.js';
import { readUnit, type Unit } from './read-unit.js';
import { UNIT_FILE } from './unit-config.js';

export const isUnit = (tree: string, root: string): boolean =>
  !DOWNLOADED.test(`${root}/`) && existsSync(join(tree, root, UNIT_FILE));

/** The root's own module, then every local one that it runs: those it calls and, for a Terragrunt unit, its source. */
export async function modulesOfRoot(
  tree: string,
  root: string,
  engine: Engine,
): Promise<{ modules: Module[]; unit?: Unit }> {
  const modules = await readModules(tree, root, engine);
  if (!isUnit(tree, root)) return { modules };
  const unit = await readUnit(tree, root);
  const source = unit.source && 'local' in unit.source ? await readModules(tree, unit.source.local, engine) : [];
  const own = new Set(modules.map(({ directory }) => directory));
  return { modules: [...modules, ...source.filter(({ directory }) => !own.has(directory))], unit };
}
