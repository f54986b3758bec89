import type { Origin } from '../attribution/comparison.js';
import type { Action } from '../plan/plan.js';
import type { CauseKind, Member, Severity } from './cause.js';

/** One thing seen in one stack, before rules apply and before it joins others in a cause. */
export interface Observation {
  origin: Origin;
  kind: CauseKind;
  type?: string;
  action?: Action;
  attribute?: string;
  /** Tells apart causes that the fields above do not, such as `true → false` from its opposite. */
  variant?: string;
  severity: Severity;
  summary: string;
  why: string[];
  /** Which of the contract's rules can apply. */
  rules: 'all' | 'block' | 'none';
  /** Nobody can allow it. */
  mustFix?: boolean;
  /** Its severity once a check is named for it. */
  onceChecked?: Severity;
  /** Attributes inside it that a `block` rule can name. */
  touches?: string[];
  /** A `block` rule follows an object that moves away from what it names. */
  previousAddress?: string;
  member: Omit<Member, 'stack' | 'wave' | 'severity' | 'needs' | 'allowedBy' | 'blockedByRule'>;
}
