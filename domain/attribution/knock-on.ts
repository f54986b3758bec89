import { blockAddress, blockOf, configurationOf, expressionsAt, sourcesOf } from '../plan/configuration.js';
import { objectKey, type Plan } from '../plan/plan.js';
import { type Value, valueAt } from '../plan/value.js';
import type { AttributeChange, ResourceChange } from './comparison.js';

/** Shorter values are equal by chance too often. */
const TRACEABLE_LENGTH = 8;

function sourcesOfAttribute(plan: Plan, { address, type }: ResourceChange, { attribute }: AttributeChange): string[] {
  const root = configurationOf(plan).modules.get('');
  if (type === 'output' && root) {
    return sourcesOf(plan, root, [valueAt(root.body, ['outputs', address.slice('output.'.length), 'expression'])]);
  }
  const block = blockOf(plan, address);
  return block ? sourcesOf(plan, block.scope, expressionsAt(block, attribute.split('.'))) : [];
}

const moduleOf = (address: string): string =>
  /^(?:module\.[^.[]+(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?\.)*/.exec(address)?.[0] ?? '';
const keyOf = (address: string): string => /\[[^[]*\]$/.exec(address)?.[0] ?? '';

/** Sets `causedBy` on attributes that follow from another object: by reference, or by value where a local hides it. */
export function traceKnockOns(plan: Plan, changes: ResourceChange[], newValues: Map<string, Value[]>): void {
  const affected = changes.filter(({ origin, type }) => origin !== 'drift' && type !== 'output');
  // From the nearest to the farthest: the same key in the same module instance, that instance, any instance.
  const places = (block: string, address: string) => [
    `${block} ${moduleOf(address)} ${keyOf(address)}`,
    `${block} ${moduleOf(address)}`,
    block,
  ];
  const sources = new Map<string, string>();
  for (const address of [...affected.map((change) => change.address), ...newValues.keys()].sort().reverse()) {
    for (const place of places(blockAddress(address), address)) sources.set(place, address);
  }
  const byValue = new Map<Value, string>();
  for (const address of [...newValues.keys()].sort()) {
    for (const value of newValues.get(address) ?? []) {
      if (typeof value === 'string' && value.length >= TRACEABLE_LENGTH) byValue.set(value, address);
    }
  }

  for (const change of changes) {
    const after =
      plan.changes.get(objectKey(change.address, change.deposed))?.after ?? plan.outputs.get(change.address)?.after;
    for (const attribute of change.attributes) {
      if (attribute.origin === 'drift' || attribute.kind === 'read-differently') continue;
      const path = attribute.path.split('.').map((step) => (/^\d+$/.test(step) ? Number(step) : step));
      const referenced = sourcesOfAttribute(plan, change, attribute).flatMap((block) => places(block, change.address));
      attribute.causedBy = [byValue.get(valueAt(after, path)), ...referenced.map((place) => sources.get(place))].find(
        (address) => address !== undefined && address !== change.address,
      );
    }
  }
}
