import type { Plan } from './plan.js';
import { child, childrenOf, entriesOf, isMap, itemsOf, type Path, textAt, type Value, valueAt } from './value.js';

export interface ModuleScope {
  /** Such as `module.app.`; empty for the root. */
  prefix: string;
  body: Value;
  /** The block that calls it. */
  call?: Value;
  parent?: ModuleScope;
}

export interface ResourceBlock {
  scope: ModuleScope;
  expressions: Value;
  providerKey: string;
}

export interface Configuration {
  modules: Map<string, ModuleScope>;
  resources: Map<string, ResourceBlock>;
}

export const INSTANCE_KEY = /\[(?:\d+|"(?:[^"\\]|\\.)*")\]/g;

/** The address of the block behind an instance. */
export const blockAddress = (address: string): string => address.replace(INSTANCE_KEY, '');

const indexed = new WeakMap<Plan, Configuration>();

export function configurationOf(plan: Plan): Configuration {
  const known = indexed.get(plan);
  if (known) return known;
  const configuration: Configuration = { modules: new Map(), resources: new Map() };
  const visit = (scope: ModuleScope) => {
    configuration.modules.set(scope.prefix, scope);
    for (const resource of itemsOf(child(scope.body, 'resources'))) {
      configuration.resources.set(scope.prefix + (textAt(resource, 'address') ?? ''), {
        scope,
        expressions: child(resource, 'expressions'),
        providerKey: textAt(resource, 'provider_config_key') ?? '',
      });
    }
    for (const [name, call] of entriesOf(child(scope.body, 'module_calls'))) {
      visit({ prefix: `${scope.prefix}module.${name}.`, body: child(call, 'module'), call, parent: scope });
    }
  };
  visit({ prefix: '', body: child(plan.configuration, 'root_module') });
  indexed.set(plan, configuration);
  return configuration;
}

export const blockOf = (plan: Plan, address: string): ResourceBlock | undefined =>
  configurationOf(plan).resources.get(blockAddress(address));

/** An expression that only calls a function, such as `timestamp()`, is printed as `{}`. */
export const isExpression = (node: Value): boolean =>
  isMap(node) && Object.keys(node).every((key) => key === 'references' || key === 'constant_value');

/** The expressions that may set a path. A set's blocks are not in the order of its values, so all of them count. */
export function expressionsAt(block: ResourceBlock, path: Path): Value[] {
  let nodes = [block.expressions];
  let top = true;
  for (const step of path) {
    if (typeof step === 'number') continue;
    const inside = (node: Value): Value[] => {
      const inner = !top && isExpression(node) ? node : (child(node, step) ?? []);
      return Array.isArray(inner) ? inner : [inner];
    };
    nodes = nodes.flatMap(inside);
    top = false;
  }
  return nodes.filter((node) => child(node, 'constant_value') !== null);
}

/** The literals that the configuration gives a path: one for each block that it may lie in, undefined where none is. */
export function literalsAt(node: Value, path: Path): Value[] {
  const [step, ...rest] = path;
  if (Array.isArray(node)) return node.flatMap((item) => literalsAt(item, typeof step === 'number' ? rest : path));
  const literal = child(node, 'constant_value');
  if (literal !== undefined) return [valueAt(literal, path)];
  return step === undefined || node === undefined ? [undefined] : literalsAt(child(node, step), rest);
}

function referencesIn(node: Value): string[] {
  if (!isExpression(node)) return childrenOf(node).flatMap(referencesIn);
  return itemsOf(child(node, 'references')).filter((reference) => typeof reference === 'string');
}

/** The blocks that expressions read, through module variables and outputs. Plans do not describe locals. */
export function sourcesOf(plan: Plan, start: ModuleScope, expressions: Value[]): string[] {
  const { modules, resources } = configurationOf(plan);
  const seen = new Set<string>();
  const follow = (scope: ModuleScope, node: Value) => {
    for (const reference of referencesIn(node)) {
      const [first = '', second = '', third] = blockAddress(reference).split('.');
      const name = scope.prefix + [first, second, ...(first === 'data' || first === 'module' ? [third] : [])].join('.');
      if (seen.has(name)) continue;
      seen.add(name);
      const called = first === 'module' ? modules.get(`${scope.prefix}module.${second}.`) : undefined;
      if (called && third) follow(called, valueAt(called.body, ['outputs', third, 'expression']));
      if (first === 'var' && scope.parent) follow(scope.parent, valueAt(scope.call, ['expressions', second]));
    }
  };
  follow(start, expressions);
  return [...seen].filter((name) => resources.has(name));
}
