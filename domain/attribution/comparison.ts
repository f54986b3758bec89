import type { Diagnostic } from '../diagnostic.js';
import type { Action } from '../plan/plan.js';
import type { Risk } from '../risk/risk-table.js';

export type Origin = 'drift' | 'upgrade' | 'both';

export type AttributeKind =
  | 'changed-default'
  | 'changed-value'
  | 'newly-managed'
  | 'read-differently'
  | 'becomes-unknown'
  | 'recomputed'
  | 'newly-sensitive'
  | 'no-longer-sensitive'
  | 'type-change'
  | 'reformatted'
  | 'reordered'
  | 'records-existing';

/** Values are redacted, shortened and written as HCL would show them. */
export interface ShownValues {
  path: string;
  before: string;
  after: string;
}

export interface AttributeChange extends ShownValues {
  /** The path without list indexes. */
  attribute: string;
  origin: Origin;
  kind: AttributeKind;
  /** False when only the spelling of the value changes. */
  real: boolean;
  /** Set when this attribute forces the replacement: `drift` if it does so under the old provider too. */
  forcesReplacement?: 'drift' | 'upgrade';
  /** For origin `both`: what the old provider would have set. */
  baselineAfter?: string;
  /** What differs inside a list or a JSON document. */
  details?: ShownValues[];
  /** The attributes that change inside a block, for the risk tables. */
  touches?: string[];
  /** What the built-in risk tables say of the names that are not shown, such as those under a sensitive mark. */
  hiddenRisks?: Risk[];
  /** The address whose change leads to this one. */
  causedBy?: string;
  fingerprint: string;
}

export interface ResourceChange {
  /** `output.NAME` for an output. */
  address: string;
  deposed?: string;
  previousAddress?: string;
  /** `output` for an output. */
  type: string;
  action: Action;
  origin: Origin;
  /** The origin of the action itself, whatever its attributes do. */
  actionOrigin: Origin;
  baselineAction?: Action;
  /** Terraform's `action_reason`. */
  reason?: string;
  /** The old provider finds the object; the new one does not, and would create it again. */
  lost?: boolean;
  /** Hashes of the names of the bucket, account or table that it is or configures, to compare with the backend's. */
  storageNames?: string[];
  /** Dotted, with list indexes. Computed attributes that merely become unknown are left out. */
  paths: string[];
  attributes: AttributeChange[];
  fingerprint: string;
}

/** What the new provider reads differently, whether or not a change follows. */
export interface Reading {
  address: string;
  type: string;
  values: ShownValues[];
}

/** Evidence in the plans that the old provider cannot read an object once the new one has written it. */
export interface LockOut {
  address: string;
  type: string;
  reason: 'schema-version' | 'identity-version' | 'identity-added' | 'type-change';
  detail: string;
  /** The apply writes it, so a rehearsal on the plan's state cannot see it. */
  planned: boolean;
}

export type ConcernKind =
  'errored-plan' | 'unrecognised' | 'provider-mapping' | 'provider-action' | 'state-rewrite' | 'failing-check';

/** A difference outside the planned changes. */
export interface Concern {
  kind: ConcernKind;
  origin: Origin;
  address: string;
  /** Free of instance names, so that it groups across stacks. */
  summary: string;
  values?: ShownValues;
  fingerprint: string;
}

export interface Inventory {
  types: string[];
  modules: string[];
  providers: string[];
}

/** Two plans of one stack, compared. It holds no secret. */
export interface Comparison {
  changes: ResourceChange[];
  outputs: ResourceChange[];
  /** Planned by the old provider only. */
  vanished: ResourceChange[];
  dataSources: Reading[];
  rewritten: Reading[];
  lockOuts: LockOut[];
  concerns: Concern[];
  newWarnings: Diagnostic[];
  inventory: Inventory;
  digestLines: string[];
  /** Some path changes in both plans, to different values: another plan would tell whether it is volatile. */
  unsettled: boolean;
}
