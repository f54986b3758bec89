import { blockOf } from '../plan/configuration.js';
import type { Plan } from '../plan/plan.js';
import { textAt } from '../plan/value.js';
import type { Inventory } from './comparison.js';
import { providerName } from './provider-mapping.js';

/** Roots reach one module by different relative paths, and a source may carry credentials. */
const moduleName = (source: string): string =>
  source
    .replace(/^(?:\.\.?\/)+/, '')
    .replace(/\/\/[^/]*@/, '//')
    .replace(/\?.*/, '');

/** What a stack really has: a block with no instances exercises nothing. */
export function inventoryOf(plan: Plan): Inventory {
  const [types, modules, providerKeys] = [new Set<string>(), new Set<string>(), new Set<string>()];
  for (const objects of [plan.prior, plan.changes]) {
    for (const { address, mode, type } of objects.values()) {
      if (mode !== 'managed') continue;
      types.add(type);
      const block = blockOf(plan, address);
      if (block) providerKeys.add(block.providerKey);
      for (let scope = block?.scope; scope?.call; scope = scope.parent) modules.add(textAt(scope.call, 'source') ?? '');
    }
  }
  const sorted = (names: string[]) => [...new Set(names)].sort();
  return {
    types: [...types].sort(),
    modules: sorted([...modules].map(moduleName)),
    providers: sorted([...providerKeys].map((key) => providerName(plan, key))),
  };
}
