import type { AttributeKind, Comparison, ConcernKind, Origin, ShownValues } from '../attribution/comparison.js';
import type { Coverage } from '../coverage.js';
import type { Diagnostic } from '../diagnostic.js';
import type { Action } from '../plan/plan.js';
import type { ReturnPath } from '../return-path.js';
import type { AllowedRule, BlockRule, RiskRow } from './rule-schemas.js';

export type Verdict = 'clean' | 'review' | 'block';
export type Severity = 'info' | 'review' | 'block';
export type Needs = 'nothing' | 'explanation' | 'allow-blocked' | 'fix';

export type CauseKind =
  | AttributeKind
  | ConcernKind
  | 'action'
  | 'forced-replacement'
  | 'lost-object'
  | 'vanished-drift'
  | 'state-upgrade'
  | 'unknown-return-path'
  | 'uncovered-type'
  | 'new-warning'
  | 'failed-survey'
  | 'finding';

export interface Finding {
  /** Default: the upgrade. */
  origin?: Origin;
  kind: string;
  severity: 'review' | 'block';
  summary: string;
  allowable: boolean;
}

export interface ReviewedStack {
  name: string;
  wave: string;
  canary: boolean;
  comparison?: Comparison;
  returnPath: ReturnPath | null;
  /** Its diagnostics must be redacted already. */
  failure?: { step: string; diagnostics: Diagnostic[] };
  findings?: Finding[];
  backend?: { type: string; storage: string[] };
}

export interface Member {
  stack: string;
  wave: string;
  /** Empty when the member is the stack as a whole. */
  address: string;
  path?: string;
  before?: string;
  after?: string;
  baselineAfter?: string;
  details?: ShownValues[];
  note?: string;
  /** The address whose change leads to this one. */
  causedBy?: string;
  severity: Severity;
  needs: Needs;
  /** The reason of the `allowed` rule that covers it. */
  allowedBy?: string;
  /** A `block` rule names it. */
  blockedByRule?: boolean;
  /** Covers the stack, address, path and real values. */
  fingerprint: string;
}

export interface Cause {
  id: string;
  origin: Origin;
  kind: CauseKind;
  severity: Severity;
  summary: string;
  /** Why it matters. */
  why: string[];
  type?: string;
  action?: Action;
  attribute?: string;
  /** Shared by causes that differ only in resource type. */
  group: string;
  /** The id of the cause that this one follows from. */
  causedBy?: string;
  /** How many objects it touches. */
  count: number;
  needs: Needs;
  waves: string[];
  members: Member[];
}

export interface Fleet {
  /** Whether coverage is judged. Default: if a stack is a canary. */
  needsCanaries?: boolean;
  stacks: ReviewedStack[];
  allowed?: AllowedRule[];
  block?: BlockRule[];
  risks?: RiskRow[];
  checks?: { name: string; stacks: string[] }[];
}

export interface UnmatchedRule {
  list: 'allowed' | 'block';
  index: number;
  rule: AllowedRule | BlockRule;
}

export interface Review {
  /** The dangerous ones first. */
  causes: Cause[];
  /** The upgrade's effect alone, return path included. */
  verdicts: Record<string, Verdict>;
  unmatchedRules: UnmatchedRule[];
  coverage: Coverage;
}
