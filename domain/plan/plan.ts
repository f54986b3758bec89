import type { Path, Value } from './value.js';

export type Action = 'create' | 'update' | 'replace' | 'delete' | 'forget' | 'move' | 'import';

/** Values with their sensitivity marks: `true`, or a tree that mirrors the value. */
export interface Transition {
  before: Value;
  /** Unknown parts hold UNKNOWN. */
  after: Value;
  beforeMarks: Value;
  afterMarks: Value;
}

export interface PlannedChange extends Transition {
  address: string;
  deposed?: string;
  previousAddress?: string;
  /** What an import names, as text. */
  importing?: string;
  mode: string;
  type: string;
  provider: string;
  action: Action | 'no-op' | 'read' | 'unrecognised';
  /** Terraform's own list, such as `create,delete`. */
  steps: string;
  reason?: string;
  replacePaths: Path[];
}

export interface StateObject {
  address: string;
  mode: string;
  type: string;
  schemaVersion: number;
  identityVersion?: number;
  values: Value;
  marks: Value;
}

/** A plan as `show -json` prints it. It holds secrets in clear. Maps of objects are keyed by `objectKey`. */
export interface Plan {
  label: string;
  cliVersion: string;
  timestamp?: string;
  errored: boolean;
  /** False after `-target` or with deferred changes. */
  complete: boolean;
  changes: Map<string, PlannedChange>;
  /** What the refresh found. Its `before` is the stored state, already upgraded. */
  refreshed: Map<string, PlannedChange>;
  /** Each is an object `output.NAME` with one attribute, `value`, so that one set of rules serves both. */
  outputs: Map<string, PlannedChange>;
  prior: Map<string, StateObject>;
  /** The objects that the plan creates, which have their schema versions nowhere else. It may lack the others. */
  planned: Map<string, StateObject>;
  priorOutputs: Value;
  /** Status by address of each check block and condition. */
  checks: Map<string, string>;
  variables: Value;
  configuration: Value;
  /** Provider actions that an apply would invoke, by address. */
  invocations: Map<string, Value>;
  /** Sections with content that this version of tfwave does not know. */
  unrecognised: Map<string, Value>;
}

/** An address alone is not unique: a deposed object shares it with the current one. */
export const objectKey = (address: string, deposed?: string): string =>
  deposed === undefined ? address : `${address} (deposed ${deposed})`;

export function changesAndOutputs({ changes, outputs }: Plan): ReadonlyMap<string, PlannedChange> {
  if (outputs.size === 0) return changes;
  const all = new Map(changes);
  outputs.forEach((output, key) => all.set(key, output));
  return all;
}
