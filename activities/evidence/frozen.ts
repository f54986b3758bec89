import type { Ref } from '../../domain/campaign/state.js';
import type { Estate, Stack } from '../../domain/contract/resolve-stacks.js';
import type { Contract } from '../../domain/contract/schema.js';
import { TfwaveError } from '../../domain/errors.js';
import type { Fix } from '../git/fixes.js';
import type { Remote } from '../git/remote.js';
import type { LockEntry } from '../hcl/lockfile.js';
import { EvidenceStore } from './store.js';

/** What a root runs on, as far as the campaign moves it: some providers' lock entries, or the CLI's version. */
export interface Pins {
  /** Of the CLI, or of the first provider. */
  version: string;
  providers: LockEntry[];
  cli?: string | undefined;
}

type Constraints = { provider: string; constraint: string | undefined }[];

export interface FrozenRoot {
  path: string;
  /** At the start. Absent when the root needs no upgrade. */
  from?: Pins | undefined;
  notNeeded?: string | undefined;
  constraints: Constraints;
  /** It has a version file of its own. */
  pinsCli: boolean;
}

export interface FrozenStack extends Stack {
  /** Covers all in the contract that a survey of the stack depends on. */
  definition: string;
}

/** The contract, and what it meant at the moment it was frozen. It holds no secret. */
export interface Frozen extends Omit<Estate, 'stacks'> {
  id: string;
  contract: Contract;
  repository: string;
  base: string;
  /** Present when the base branch is the remote's, and not the checkout's own. */
  remote?: Remote | undefined;
  /** The same for every checkout of one remote. */
  origin?: string | undefined;
  /** For a clone: what git ignores in the checkout that the campaign was started from. */
  ignoredFiles?: string[] | undefined;
  commit: string;
  startedBy: string;
  startedAt: number;
  cliVersion: string;
  candidate: Pins;
  constraints: Constraints;
  platforms: string[];
  fixes: Fix[];
  fixesCommit?: string | undefined;
  stacks: FrozenStack[];
  roots: FrozenRoot[];
  /** Every root of the repository, in the campaign or not. */
  allRoots: string[];
}

/** The record that says whose evidence a folder holds. */
export interface Ownership {
  nonce: string;
  frozen: Ref;
  /** Keys the digests, so that they cover secrets without giving them away. */
  key: string;
}

export const OWNERSHIP = 'campaign';

export interface Campaign {
  store: EvidenceStore;
  frozen: Frozen;
  key: string;
  allRoots: Set<string>;
  stackNamed: (name: string) => FrozenStack;
  rootOf: (stack: Stack) => FrozenRoot;
}

const KEPT_OPEN = 16;
const opened = new Map<string, Campaign>();

/** Every activity of every stack needs this, and it never changes, so it is read once. */
export async function openCampaign(home: string, ref: { id: string; frozen: Ref }): Promise<Campaign> {
  const store = new EvidenceStore(home, ref.id);
  const cacheKey = store.pathOf(ref.frozen);
  const known = opened.get(cacheKey);
  if (known) return known;

  const ownership = await store.read<Ownership>(OWNERSHIP);
  if (!ownership) throw store.missing('record of the campaign');
  const frozen = await store.json<Frozen>(ref.frozen);
  const stacks = new Map(frozen.stacks.map((stack) => [stack.name, stack]));
  const roots = new Map(frozen.roots.map((root) => [root.path, root]));
  const campaign: Campaign = {
    store,
    frozen,
    key: ownership.key,
    allRoots: new Set(frozen.allRoots),
    stackNamed: (name) => stacks.get(name) ?? noSuchStack(ref.id, name),
    rootOf: (stack) => roots.get(stack.root) ?? noSuchStack(ref.id, stack.name),
  };
  if (opened.size >= KEPT_OPEN) opened.clear();
  opened.set(cacheKey, campaign);
  return campaign;
}

function noSuchStack(id: string, name: string): never {
  throw new TfwaveError('unknown-stack', `${id} has no stack ${name}.`, `\`tfwave status ${id}\` lists its stacks.`);
}
