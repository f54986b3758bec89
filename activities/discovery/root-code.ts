import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Engine } from '../../domain/provider-address.js';
import { lazily, type Members } from '../hcl/evaluate.js';
import { bodyParser } from '../hcl/expressions.js';
import type { Backend } from '../hcl/file-facts.js';
import { bodyOf } from '../hcl/json-body.js';
import { type Module, readModules } from '../hcl/read-module.js';
import { readUnit, type Unit } from '../hcl/read-unit.js';
import { ifAbsent } from '../hcl/tree-paths.js';

/** The code that runs in a root or a Terragrunt unit, as far as the repository holds it. */
export interface RootCode {
  /** The one that is run, then the local ones that it calls. */
  modules: Module[];
  unit: Unit | undefined;
  backend: Backend | undefined;
}

export async function readRootCode(tree: string, root: string, engine: Engine, isUnit: boolean): Promise<RootCode> {
  const unit = isUnit ? await readUnit(tree, root) : undefined;
  const modules = await readModules(tree, unit?.source && 'local' in unit.source ? unit.source.local : root, engine);
  return { modules, unit, backend: unit?.backend ?? modules[0]?.backend };
}

export const textIn = (tree: string, path: string): Promise<string> =>
  readFile(join(tree, path), 'utf8').catch(ifAbsent(''));

/** The values in a variables or backend file. */
export const valuesIn = async (tree: string, path: string): Promise<Members> =>
  lazily(bodyOf(path, await textIn(tree, path), await bodyParser()).attributes, { names: new Map() });
