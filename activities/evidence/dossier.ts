import type { Direction, Problem, Ref } from '../../domain/campaign/state.js';
import type { Finding } from '../../domain/causes/cause.js';
import type { judgeSecondPlan } from '../../domain/convergence.js';
import type { Diagnostic } from '../../domain/diagnostic.js';
import { sha256 } from '../../domain/hashes.js';
import type { RemoteChange } from '../../domain/plan/read-plan.js';
import type { ReturnPath } from '../../domain/return-path.js';
import type { ApplyOutcome } from '../../domain/terraform/apply-outcome.js';
import type { StateMark } from '../../domain/terraform/state.js';
import type { Pins } from './frozen.js';
import type { EvidenceStore } from './store.js';

// Text in these records is redacted. A reference that is marked "secret" points at something that is not.

export interface PlanEvidence {
  /** Secret. */
  json: Ref;
  text: Ref;
  lockfile: Ref;
  warnings: Diagnostic[];
}

/** What a plan was made from. If any of it moves, the plan is out of date. */
export interface Conditions {
  commit: string;
  cliVersion: string;
  identity: string;
  /** A list of the files that the root is known to read, each with a keyed hash. */
  inputs: Ref;
  /** Covers the other files in its working copy too. */
  files: string;
  state: StateMark;
}

interface SurveyBase {
  id: string;
  direction: Direction;
  at: number;
  digest: string;
  /** Secret: the values to hide in anything that is said of this stack. */
  secrets?: Ref | undefined;
  /** The old toolchain. */
  from?: Pins | undefined;
  baseline?: PlanEvidence | undefined;
}

export interface FailedSurvey extends SurveyBase {
  failure: { step: string; diagnostics: Diagnostic[] };
}

export interface Survey extends SurveyBase {
  failure?: undefined;
  /** `restore` pushes the backup in place of a plan; `none` has nothing to do. */
  action: 'apply' | 'restore' | 'none';
  conditions: Conditions;
  /** The new toolchain, its lock entries with this root's constraints. */
  to?: Pins | undefined;
  /** The candidate plan or, on the way back, the inverse plan. `file` is secret. */
  planned?: (PlanEvidence & { file: Ref }) | undefined;
  comparison?: Ref | undefined;
  volatile: string[];
  returnPath: ReturnPath | null;
  /** The provider content of the state that the return path was proven on. */
  rehearsed?: string | undefined;
  findings: Finding[];
  backend: { type: string; storage: string[] };
  empty: boolean;
  changesOutputs: boolean;
  readsRemoteState: boolean;
  /** Resources whose file an apply writes in the working copy. */
  filesInCopy: string[];
  remoteChanges: RemoteChange[];
}

export interface ApplyRecord {
  survey: string;
  direction: Direction;
  at: number;
  review: Ref;
  /** Secret: the state just before. */
  backup: Ref;
  before: StateMark;
  /** Absent until the apply has ended. */
  outcome?: ApplyOutcome | undefined;
  problem?: Problem | undefined;
  after?: StateMark | undefined;
  /** What it changed remotely, or may have. */
  remoteChanges: RemoteChange[];
  /** Secret: state that Terraform could not write to the backend. */
  erroredState?: { ref: Ref; path: string } | undefined;
}

export interface SecondPlan extends ReturnType<typeof judgeSecondPlan> {
  at: number;
  direction: Direction;
  plan: PlanEvidence;
}

export interface CheckResult {
  at: number;
  name: string;
  outcome: 'passed' | 'failed' | 'inconclusive';
  detail: string;
  output: Ref;
}

/** Everything that the campaign knows of one stack. Entries are only ever added. */
export interface Dossier {
  stack: string;
  surveys: (Survey | FailedSurvey)[];
  applies: ApplyRecord[];
  secondPlans: SecondPlan[];
  /** The return path, as found on the real state after the apply. */
  returnPathAfter?: ReturnPath | undefined;
  /** In a rollback: the fixed files that stay, because roots which are not rolled back read them too. */
  fixesStaying?: string[] | undefined;
  checks: CheckResult[];
  logs: { at: number; text: Ref }[];
}

/** A file name that people can recognise and that no other stack shares. */
export const slugOf = (stack: string): string =>
  `${stack.replace(/[^\w-]+/g, '_').slice(-60)}-${sha256(stack).slice(0, 12)}`;

export async function readDossier(store: EvidenceStore, stack: string): Promise<Dossier> {
  const stored = await store.read<Dossier>(`stacks/${slugOf(stack)}`);
  return stored ?? { stack, surveys: [], applies: [], secondPlans: [], checks: [], logs: [] };
}

export const writeDossier = (store: EvidenceStore, dossier: Dossier): Promise<void> =>
  store.write(`stacks/${slugOf(dossier.stack)}`, dossier);

/** Applies that may have written the state. */
export const effectiveApplies = ({ applies }: Dossier): ApplyRecord[] =>
  applies.filter(({ outcome }) => outcome !== 'refused');

/** Once that is so, no backup can stand for the real objects. */
export const hasChangedRemotely = (dossier: Dossier): boolean =>
  effectiveApplies(dossier).some(({ remoteChanges }) => remoteChanges.length > 0);

/** The last survey that saw the stack as it was before the upgrade. */
export const originOf = ({ surveys }: Dossier): Survey | FailedSurvey | undefined =>
  surveys.findLast(({ direction, baseline }) => direction === 'forward' && baseline);

/** The last survey of the upgrade that got as far as a candidate plan. */
export const lastUpgradePlan = ({ surveys }: Dossier): Survey | undefined =>
  surveys.findLast((survey): survey is Survey => survey.direction === 'forward' && !survey.failure);
