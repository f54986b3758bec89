import { readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Stack } from '../../domain/contract/resolve-stacks.js';
import {
  evaluate,
  isKnown,
  lazily,
  type Members,
  memberOf,
  objectOf,
  ofKnown,
  type Scope,
  settingsIn,
  textOf,
  UNKNOWN,
  type Value,
} from '../hcl/evaluate.js';
import { type Block, bodyParser } from '../hcl/expressions.js';
import { bodyOf } from '../hcl/json-body.js';
import { calledPath, isLocalSource, type Module } from '../hcl/read-module.js';
import { ifAbsent } from '../hcl/tree-paths.js';
import { type RootCode, valuesIn } from './root-code.js';
import { addressOf, type StateAddress } from './state-address.js';

export type StackPlace = Pick<Stack, 'name' | 'root' | 'workspace' | 'varFiles' | 'backendConfig'> &
  Partial<Pick<Stack, 'env'>>;

export interface StateRead {
  /** The data source's name. */
  label: string;
  address: StateAddress | undefined;
}

const DATA_SOURCE = 'terraform_remote_state';
/** Modules that call each other twice at every level have more instances than can be visited. */
const MOST_CALLS = 500;

export const isAutomaticVarFile = (name: string): boolean => /(^terraform|\.auto)\.tfvars(\.json)?$/.test(name);

/** In Terraform's order of precedence, the last winning. */
async function variablesOf(tree: string, { root, varFiles, env = {} }: StackPlace, code: RootCode): Promise<Members> {
  const names = (await readdir(join(tree, root)).catch(ifAbsent([]))).filter(isAutomaticVarFile);
  const isAuto = (name: string) => Number(name.includes('.auto.'));
  const values: Members = new Map(code.unit?.inputs);
  for (const [name, value] of Object.entries(env)) {
    if (name.startsWith('TF_VAR_')) values.set(name.slice(7), () => (typeof value === 'string' ? value : UNKNOWN));
  }
  for (const file of [...names.sort().sort((a, b) => isAuto(a) - isAuto(b)), ...varFiles]) {
    for (const [name, value] of await valuesIn(tree, posix.join(root, file))) values.set(name, value);
  }
  return values;
}

/** One scope for each instance of a block, as far as `count` and `for_each` tell. */
function instancesOf({ attributes }: Block, scope: Scope): Scope[] {
  if (evaluate(attributes.get('count'), scope) === '0') return [];
  const over = evaluate(attributes.get('for_each'), scope);
  if (typeof over === 'string') return [scope];
  const pairs = Array.isArray(over)
    ? over.map((value) => ({ key: value, value }))
    : [...over].map(([key, value]) => ({ key, value: value() }));
  return pairs.map((each) => ({ ...scope, names: new Map(scope.names).set('each', () => objectOf(each)) }));
}

/** The states that a stack reads through `terraform_remote_state`, in its own code and in its local modules. */
export async function stateReads(tree: string, stack: StackPlace, code: RootCode): Promise<StateRead[]> {
  const [own] = code.modules;
  const reads = ({ files }: Module) => files.some(({ text }) => text.includes(DATA_SOURCE));
  if (!own || !code.modules.some(reads)) return [];
  const parse = await bodyParser();
  const modules = new Map(code.modules.map((module) => [module.directory, module]));
  const inModules = code.modules.slice(1).some(reads);
  const found: StateRead[] = [];
  const queue: [Module, Members][] = [[own, await variablesOf(tree, stack, code)]];

  for (const [module, given] of queue) {
    const blocks = module.files.flatMap(({ path, text }) =>
      /locals|variable|module|terraform_remote_state/.test(text) ? bodyOf(path, text, parse).blocks : [],
    );
    const ofType = (wanted: string) => blocks.filter(({ type }) => type === wanted);
    const scope: Scope = { names: new Map(), functions: { abspath: ofKnown((path) => path) } };
    const defaults = ofType('variable').flatMap(({ labels: [name = ''], attributes }) => {
      const value = attributes.get('default');
      return value ? [...lazily([[name, value]], scope)] : [];
    });
    const names: Record<string, Value> = {
      var: new Map([...defaults, ...given]),
      local: lazily(
        ofType('locals').flatMap(({ attributes }) => [...attributes]),
        scope,
      ),
      terraform: objectOf({ workspace: stack.workspace ?? 'default' }),
      path: objectOf({ root: '.', cwd: '.', module: posix.relative(own.directory, module.directory) || '.' }),
    };
    scope.names = objectOf(names);

    for (const block of ofType('data').filter(({ labels }) => labels[0] === DATA_SOURCE)) {
      for (const instance of instancesOf(block, scope)) {
        const values = lazily(block.attributes, instance);
        const config = memberOf(values, 'config');
        const backend = { type: textOf(memberOf(values, 'backend')), settings: settingsIn(config) };
        const workspace = values.has('workspace') ? textOf(memberOf(values, 'workspace')) : undefined;
        const address = config instanceof Map ? addressOf(backend, stack.root, workspace) : undefined;
        found.push({ label: block.labels[1] ?? '', address });
      }
    }
    for (const call of inModules ? ofType('module') : []) {
      const source = evaluate(call.attributes.get('source'), scope);
      const called = isKnown(source) && isLocalSource(source) && modules.get(calledPath(module.directory, source));
      for (const instance of instancesOf(call, scope)) {
        if (called && queue.length < MOST_CALLS) queue.push([called, lazily(call.attributes, instance)]);
      }
    }
  }
  return found;
}

/** Where a stack keeps its own state. */
export async function ownState(tree: string, stack: StackPlace, { backend }: RootCode) {
  const settings = { ...backend?.settings };
  for (const entry of stack.backendConfig) {
    const [, key, value = ''] = /^([^=]*)=(.*)$/s.exec(entry) ?? [];
    const given = key ? { [key.trim()]: value } : settingsIn(await valuesIn(tree, posix.join(stack.root, entry)));
    Object.assign(settings, given);
  }
  return addressOf({ type: backend?.type ?? 'local', settings }, stack.root, stack.workspace);
}
