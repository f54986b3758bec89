import type { Engine } from '../provider-address.js';

/** One state of a root. Paths are relative to the root. */
export interface StackShape {
  /** What sets it apart from the root's other stacks. Empty when it is the only one. */
  label: string;
  workspace?: string;
  varFiles: string[];
  backendConfig: string[];
  /** Only the name of a variables file suggests the workspace. */
  guessed?: boolean;
}

export interface FoundStack extends StackShape {
  name: string;
  root: string;
  needs: string[];
  /** Its `terraform_remote_state` blocks whose state no stack was found to keep. */
  unmatched: string[];
  /** Its state is a local file that is not there. */
  stateAbsent: boolean;
}

export type Doubt = 'partial-backend' | 'unlisted-workspaces' | 'unused-var-files' | 'syntax-error';
export type Excuse = 'example' | 'test' | 'module' | 'unreadable-lockfile';

/** What the files say of one root or Terragrunt unit. Providers are short addresses. */
export interface FoundRoot {
  path: string;
  isUnit: boolean;
  /** Why it is not a stack at all. */
  excuse: Excuse | undefined;
  remoteExecution: boolean;
  providers: string[];
  /** It calls a remote module, which may use any provider. */
  hasUnseenCode: boolean;
  constraints: Map<string, string[]>;
  lockfile: 'committed' | 'ignored' | 'absent';
  locked: Map<string, string>;
  resourceTypes: string[];
  /** Local directories and remote sources, without versions. */
  modules: string[];
  stacks: FoundStack[];
  doubts: Doubt[];
}

export interface Findings {
  engine: Engine;
  engineReason: string;
  roots: FoundRoot[];
  /** Directories of code that only other code calls. */
  calledModules: string[];
  /** Every root and unit of the repository, since a glob could match one outside the scope. */
  allRoots: string[];
  allUnits: string[];
  /** Terraform files that differ from the last commit. */
  uncommitted: string[];
}
