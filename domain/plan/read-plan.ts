import { type Action, objectKey, type Plan, type PlannedChange, type StateObject, type Transition } from './plan.js';
import { leanPlanDocument, notPlanJson } from './plan-document.js';
import { restored } from './repeats.js';
import {
  canonical,
  child,
  childrenOf,
  contains,
  entriesOf,
  equal,
  isMap,
  itemsOf,
  keysOfBoth,
  type Path,
  textAt,
  UNKNOWN,
  type Value,
  valueAt,
} from './value.js';

export type { Plan } from './plan.js';

const ACTIONS = new Map<string, PlannedChange['action']>([
  ['no-op', 'no-op'],
  ['read', 'read'],
  ['create', 'create'],
  ['update', 'update'],
  ['delete', 'delete'],
  ['forget', 'forget'],
  ['delete,create', 'replace'],
  ['create,delete', 'replace'],
  ['create,forget', 'replace'],
  ['forget,create', 'replace'],
]);

const KNOWN_SECTIONS = new Set([
  'action_invocations',
  'checks',
  'condition_results',
  'configuration',
  'output_changes',
  'planned_values',
  'prior_state',
  'proposed_unknown',
  'relevant_attributes',
  'resource_changes',
  'resource_drift',
  'variables',
]);

class Malformed extends Error {}

function listAt(value: Value, key: string): Value[] {
  const list = child(value, key) ?? [];
  if (!Array.isArray(list)) throw new Malformed(`${key} is not a list`);
  return list;
}

function withUnknowns(value: Value, unknown: Value): Value {
  if (unknown === true) return UNKNOWN;
  if (!contains(unknown, true)) return value;
  if (Array.isArray(unknown)) {
    const length = Math.max(unknown.length, itemsOf(value).length);
    return Array.from({ length }, (_, i) => withUnknowns(child(value, i), unknown[i]));
  }
  const keys = keysOfBoth(isMap(value) ? value : {}, isMap(unknown) ? unknown : {});
  return Object.fromEntries(keys.map((key) => [key, withUnknowns(child(value, key), child(unknown, key))]));
}

function readTransition(
  change: Value,
  name: string,
  entries: Value[] = [],
): Transition & Pick<PlannedChange, 'action' | 'steps'> {
  const actions = child(change, 'actions');
  if (!Array.isArray(actions)) throw new Malformed(`${name} has no actions`);
  const steps = actions.map((step) => (typeof step === 'string' ? step : '?')).join(',');
  const before = child(change, 'before') ?? null;
  const after = restored(child(change, 'after'), 'before', entries) ?? null;
  return {
    steps,
    action: ACTIONS.get(steps) ?? 'unrecognised',
    before,
    after: withUnknowns(after, child(change, 'after_unknown')),
    beforeMarks: child(change, 'before_sensitive'),
    afterMarks: restored(child(change, 'after_sensitive'), 'before_sensitive', entries),
  };
}

const readPath = (path: Value): Path =>
  itemsOf(path).filter((step) => typeof step === 'string' || typeof step === 'number');

function readChange(entry: Value, entries: Value[]): PlannedChange {
  const address = textAt(entry, 'address');
  if (address === undefined) throw new Malformed('a resource change has no address');
  const body = child(entry, 'change');
  const importing = child(body, 'importing');
  const previous = textAt(entry, 'previous_address');
  const { steps, action, before, after, beforeMarks, afterMarks } = readTransition(body, address, entries);
  const change: PlannedChange = {
    address,
    deposed: textAt(entry, 'deposed'),
    previousAddress: previous === address ? undefined : previous,
    importing: importing ? canonical(importing) : undefined,
    mode: textAt(entry, 'mode') ?? 'managed',
    type: textAt(entry, 'type') ?? '',
    provider: textAt(entry, 'provider_name') ?? '',
    reason: textAt(entry, 'action_reason'),
    replacePaths: itemsOf(child(body, 'replace_paths')).map(readPath),
    steps,
    action,
    before,
    after,
    beforeMarks,
    afterMarks,
  };
  if (change.mode === 'ephemeral' && change.steps === 'open') change.action = 'no-op';
  else if (change.action === 'no-op' && change.importing) change.action = 'import';
  else if (change.action === 'no-op' && change.previousAddress) change.action = 'move';
  return change;
}

function readOutput(address: string, change: Value): PlannedChange {
  const { action, steps, before, after, beforeMarks, afterMarks } = readTransition(change, address);
  return {
    address,
    mode: 'output',
    type: 'output',
    provider: '',
    action,
    steps,
    replacePaths: [],
    before: action === 'create' ? null : { value: before },
    after: { value: after },
    beforeMarks: { value: beforeMarks },
    afterMarks: { value: afterMarks },
  };
}

function readChanges(entries: Value[], duplicates: 'refuse' | 'keep-last'): Map<string, PlannedChange> {
  const changes = new Map<string, PlannedChange>();
  for (const entry of entries) {
    const change = readChange(entry, entries);
    const key = objectKey(change.address, change.deposed);
    if (duplicates === 'refuse' && changes.has(key)) throw new Malformed(`${key} is planned twice`);
    changes.set(key, change);
  }
  return changes;
}

function readObjects(
  module: Value,
  entries: Value[],
  objects = new Map<string, StateObject>(),
): Map<string, StateObject> {
  for (const resource of listAt(module, 'resources')) {
    if (resource === null) continue;
    const address = textAt(resource, 'address') ?? '';
    const schemaVersion = child(resource, 'schema_version');
    const identityVersion = child(resource, 'identity_schema_version');
    objects.set(objectKey(address, textAt(resource, 'deposed_key')), {
      address,
      mode: textAt(resource, 'mode') ?? 'managed',
      type: textAt(resource, 'type') ?? '',
      schemaVersion: typeof schemaVersion === 'number' ? schemaVersion : 0,
      identityVersion: typeof identityVersion === 'number' ? identityVersion : undefined,
      values: restored(child(resource, 'values'), 'before', entries),
      marks: restored(child(resource, 'sensitive_values'), 'before_sensitive', entries),
    });
  }
  for (const nested of listAt(module, 'child_modules')) readObjects(nested, entries, objects);
  return objects;
}

function readInvocations(entries: Value[]): Map<string, Value> {
  const byAddress = new Map<string, string[]>();
  for (const entry of entries) {
    const address = textAt(entry, 'address') ?? 'action';
    const calls = byAddress.get(address) ?? [];
    calls.push(canonical(entry));
    byAddress.set(address, calls);
  }
  return new Map([...byAddress].map(([address, calls]) => [address, calls.sort()]));
}

/** Reads the output of `show -json PLAN`. `label` names the input in errors. */
export function readPlan(text: string, label: string): Plan {
  const { document, plannedValues } = leanPlanDocument(text, label);
  try {
    const entries = listAt(document, 'resource_changes');
    const outputs = document.output_changes ?? {};
    if (!isMap(outputs)) throw new Malformed('output_changes is not a map');
    const changes = readChanges(entries, 'refuse');
    const created = new Set<string>();
    changes.forEach(({ action, address }) => (action === 'create' || action === 'replace') && created.add(address));
    return {
      label,
      cliVersion: textAt(document, 'terraform_version') ?? '',
      timestamp: textAt(document, 'timestamp'),
      errored: document.errored === true,
      complete: document.complete !== false,
      changes,
      refreshed: readChanges(listAt(document, 'resource_drift'), 'keep-last'),
      outputs: new Map(
        entriesOf(outputs).map(([name, change]) => [`output.${name}`, readOutput(`output.${name}`, change)]),
      ),
      prior: readObjects(valueAt(document, ['prior_state', 'values', 'root_module']), entries),
      planned: readObjects(child(plannedValues(created), 'root_module'), entries),
      priorOutputs: valueAt(document, ['prior_state', 'values', 'outputs']),
      checks: new Map(
        listAt(document, 'checks').map((check) => [
          textAt(check, 'address', 'to_display') ?? '',
          textAt(check, 'status') ?? '',
        ]),
      ),
      variables: document.variables,
      configuration: document.configuration,
      invocations: readInvocations(listAt(document, 'action_invocations')),
      unrecognised: new Map(
        entriesOf(document).filter(([key, section]) => !KNOWN_SECTIONS.has(key) && childrenOf(section).length > 0),
      ),
    };
  } catch (error) {
    throw error instanceof Malformed ? notPlanJson('plan-malformed', label, `is malformed: ${error.message}`) : error;
  }
}

export const changesOutputs = (plan: Plan): boolean => [...plan.outputs.values()].some((o) => o.action !== 'no-op');

export const isEmptyPlan = (plan: Plan): boolean =>
  !plan.errored &&
  plan.invocations.size + plan.unrecognised.size === 0 &&
  !changesOutputs(plan) &&
  [...plan.changes.values()].every((change) => change.action === 'no-op');

export const readsRemoteState = (plan: Plan): boolean =>
  [...plan.prior.values(), ...plan.changes.values()].some(
    ({ mode, type }) => mode === 'data' && (type === 'terraform_remote_state' || type === 'tfe_outputs'),
  );

/** Terraform applies a change of marks alone without calling the provider. */
const changesOnlyMarks = (change: PlannedChange): boolean =>
  equal(change.before, change.after) && !equal(change.beforeMarks, change.afterMarks);

export interface RemoteChange {
  address: string;
  action: Action | 'invoke' | 'unrecognised';
}

/** What an apply would do to real objects, drift included. */
export function remoteChanges(plan: Plan): RemoteChange[] {
  const remote: RemoteChange[] = [];
  for (const change of plan.changes.values()) {
    const { address, action } = change;
    if (action === 'no-op' || action === 'read' || action === 'move' || action === 'import') continue;
    if (action === 'forget' || change.mode === 'data' || (action === 'update' && changesOnlyMarks(change))) continue;
    remote.push({ address, action });
  }
  for (const address of plan.invocations.keys()) remote.push({ address, action: 'invoke' });
  for (const address of plan.unrecognised.keys()) remote.push({ address, action: 'unrecognised' });
  return remote;
}
