import type { Needs, Verdict } from '../causes/cause.js';
import type { Wave } from '../contract/resolve-stacks.js';
import type { ReturnPath } from '../return-path.js';

/** The SHA-256 of something in the evidence store. History carries these in place of data. */
export type Ref = string;

/** A rollback takes a stack through the same steps as the upgrade did, with the old toolchain. */
export type Direction = 'forward' | 'back';

export type Step =
  'pending' | 'surveyed' | 'applying' | 'applied' | 'converged' | 'verified' | 'landed' | 'skipped' | 'not-needed';

export interface Problem {
  kind: 'configuration' | 'survey' | 'apply' | 'unknown-outcome' | 'second-plan' | 'check' | 'no-way-back';
  message: string;
  code?: string | undefined;
}

export interface StackOutline {
  name: string;
  root: string;
  wave: string;
  dependsOn: string[];
  hasChecks: boolean;
  /** False when the root is on the candidate already, or does not use the provider. */
  needed: boolean;
  /** Covers all that a survey of the stack depends on, so that an amendment knows which to repeat. */
  definition: string;
  /** Covers what selects its state. */
  place: string;
}

export interface StackProgress extends StackOutline {
  direction: Direction;
  step: Step;
  problem?: Problem | undefined;
  /** The campaign may have written to the stack's state. */
  touched: boolean;
  /** The base branch has the candidate for the stack's root. */
  merged: boolean;
  /** It reads other stacks' outputs. */
  downstream: boolean;
  verdict: Verdict | null;
  returnPath: ReturnPath | null;
}

/** What the workflow needs of the frozen contract. The whole of it is in the evidence store, under `frozen`. */
export interface Outline<Stack extends StackOutline = StackOutline> {
  frozen: Ref;
  provider: string;
  version: string;
  stacks: Stack[];
  waves: Wave[];
  /** Roots that also serve a stack which no wave names. */
  rootsLeftOut: string[];
  approvals: { required: number; from: string[]; remindAfterMs: number };
  rollback: { owner?: string | undefined; deadlineMs?: number | undefined };
  parallel: number;
}

export interface Person {
  name: string;
  /** The fingerprint of the SSH key whose signature was verified. Without it the name is only a claim. */
  key?: string | undefined;
}

export interface ReviewSummary {
  ref: Ref;
  direction: Direction;
  causes: { id: string; needs: Needs; waves: string[] }[];
  digests: { wave: string; digest: string }[];
}

export interface Explanation {
  causes: string[];
  by: string;
  at: number;
  reason: string;
  allowBlocked: boolean;
  /** The review that the person saw: the explanation covers its members and no others. */
  shown: Ref;
}

export interface Gate {
  wave: string;
  digest: string;
  review?: Ref | undefined;
  /** The review behind this wave's last gate, when that had another digest. */
  previous?: Ref | undefined;
  approvals: Person[];
  passed: boolean;
}

export type WaitSubject =
  | { kind: 'approval'; wave: string; digest: string }
  | { kind: 'merge'; branch: string; url?: string | undefined }
  | { kind: 'operator'; reason: string; branch?: string | undefined; url?: string | undefined };

/** Decisions name the `id` of the wait that they answer, so that a late one cannot answer the next. */
export type Wait = WaitSubject & { id: string; since: number; dueAt: number; remindAt: number; announced: boolean };

export interface Amendment {
  outline: Outline;
  by: Person;
  changes: string[];
}

export type Outcome = 'completed' | 'rolled-back' | 'aborted';

export interface CampaignState extends Outline<StackProgress> {
  id: string;
  /** Made by the server at the start. Signatures cover it, so that they fit no other campaign of this id. */
  nonce: string;
  startedBy: Person;
  startedAt: number;
  /** Pause once the survey is done. */
  surveyOnly: boolean;
  review?: ReviewSummary | undefined;
  reviewIsStale: boolean;
  /** An apply changed outputs, so the plans of downstream stacks are out of date. */
  outputsChanged: boolean;
  explanations: Explanation[];
  gate?: Gate | undefined;
  wait?: Wait | undefined;
  waitCount: number;
  /** A stretch in which no person is needed: a soak, or a closed change window. */
  delay?: { until: number; reason: string } | undefined;
  soaks: { wave: string; until: number; done: boolean }[];
  amendment?: Amendment | undefined;
  /** Stacks that turn back as soon as the running applies have ended. */
  turningBack: string[];
  /** A rollback has begun, and has not yet been closed. */
  rollbackIsOpen: boolean;
  /** The wave whose gate was rejected last. */
  rejected?: string | undefined;
  aborting: boolean;
  outcome?: Outcome | undefined;
  /** How the campaign had ended before a rollback opened it again. */
  reopenedFrom?: Outcome | undefined;
  unmergedBranch?: string | undefined;
  notices: string[];
  requestIds: string[];
  journalLength: number;
}

export const ROLLBACK_GATE = 'rollback';
export const AMENDMENT_GATE = 'amendment';

export const unstarted = (stack: StackOutline): StackProgress => ({
  ...stack,
  direction: 'forward',
  step: stack.needed ? 'pending' : 'not-needed',
  touched: false,
  merged: false,
  downstream: stack.dependsOn.length > 0,
  verdict: null,
  returnPath: null,
});

export function newCampaign(
  start: Pick<CampaignState, 'id' | 'nonce' | 'startedBy' | 'startedAt' | 'surveyOnly'>,
  outline: Outline,
): CampaignState {
  return {
    ...start,
    ...outline,
    stacks: outline.stacks.map(unstarted),
    reviewIsStale: true,
    outputsChanged: false,
    explanations: [],
    waitCount: 0,
    soaks: [],
    turningBack: [],
    rollbackIsOpen: false,
    aborting: false,
    notices: [],
    requestIds: [],
    journalLength: 0,
  };
}
