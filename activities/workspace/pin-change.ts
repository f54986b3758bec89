import { TfwaveError } from '../../domain/errors.js';
import { sameProvider } from '../../domain/provider-address.js';
import { admits, compareVersions } from '../../domain/versions.js';
import type { Frozen, FrozenRoot, Pins } from '../evidence/frozen.js';
import { cliPins, moveCli } from '../hcl/cli-pins.js';
import { findLockEntry, type LockEntry } from '../hcl/lockfile.js';
import { moveConstraints } from '../hcl/move-constraints.js';
import type { RootConfig } from '../hcl/read-root.js';
import type { Lock } from './lock.js';
import { rootsIn, type Side } from './trees.js';

/** How a root's pinned versions stand at one commit, and the edits that put it on one side of the upgrade. */
export interface PinChange {
  from: Pins;
  /** What the side runs on. */
  wanted: Pins;
  /** The CLI version that the side must run, if anything says. */
  cli: string | undefined;
  /** The commit has the candidate, or part of it. */
  merged: boolean;
  /** The commit has all of the candidate, and constraints that admit it. */
  landed: boolean;
  /** A version past the candidate, to which a colleague has moved the root. */
  overtaken: string | undefined;
  /** Constraints and CLI pins, but not the lockfile. `undefined` removes a file. */
  edits: Map<string, string | undefined>;
}

interface Standing {
  frozen: Frozen;
  root: FrozenRoot;
  /** What the root ran on when it was last surveyed before the upgrade. */
  original: Pins;
  checkout: string;
  /** The checkout, with or without the fixes. */
  tree: string;
  lock: Lock;
  config: RootConfig;
  side: Side;
}

/** A colleague who went on past the candidate has it too. */
function hasReached(from: string, candidate: string, version: string | undefined): boolean {
  if (version === undefined) return false;
  return compareVersions(candidate, from) > 0 ? compareVersions(version, candidate) >= 0 : version === candidate;
}

/** A generated constraint that only the fixes move shows that they are not merged. */
function unlessGenerated(error: unknown): undefined {
  if (error instanceof TfwaveError && error.code === 'constraint-generated') return undefined;
  throw error;
}

const pinsOf = (providers: LockEntry[]): Pins => ({ version: providers[0]?.version ?? '', providers });

export async function changeOfProviders({
  frozen,
  root,
  original,
  checkout,
  tree,
  lock,
  config,
  side,
}: Standing): Promise<PinChange> {
  const { engine } = frozen.contract;
  const moves = frozen.candidate.providers.flatMap((to) => {
    const was = findLockEntry(original.providers, to.source);
    const locked = findLockEntry(lock.entries, to.source);
    const reached = was !== undefined && hasReached(was.version, to.version, locked?.version);
    return was ? [{ to, locked, reached, from: locked && !reached ? locked : was }] : [];
  });
  const constrain = (within: string, entries: LockEntry[], constraints: Frozen['constraints']) =>
    moveConstraints(
      ...entries.map(({ source, version }) => ({
        tree: within,
        root: root.path,
        engine,
        provider: source,
        version,
        otherRoots: rootsIn(within, frozen),
        constraint: constraints.find(({ provider }) => sameProvider(provider, source))?.constraint,
      })),
    );
  const [from, to] = [moves.map((move) => move.from), moves.map((move) => move.to)];

  // With no lockfile in git, the constraint is all that can land.
  const isUnlocked = lock.kept === 'ignored';
  const merged = isUnlocked
    ? (await constrain(checkout, to, frozen.constraints).catch(unlessGenerated))?.size === 0
    : moves.some(({ reached }) => reached);
  const isAdmitted = ({ source, version }: LockEntry) =>
    config.constraintsOn(source).every(({ text }) => admits(text, version));
  return {
    from: pinsOf(from),
    wanted: pinsOf(side === 'candidate' ? to : from),
    cli: await pinnedCli(frozen, tree, root.path),
    merged,
    landed: isUnlocked ? merged : moves.every(({ reached, locked }) => reached && locked && isAdmitted(locked)),
    overtaken: isUnlocked
      ? undefined
      : moves.find((move) => move.reached && move.locked?.version !== move.to.version)?.locked?.version,
    edits:
      side === 'candidate'
        ? await constrain(tree, to, frozen.constraints)
        : await constrain(tree, from, merged ? root.constraints : []),
  };
}

/** The repository's pin for the root, or else the contract's. */
export async function pinnedCli(
  { contract }: Pick<Frozen, 'contract'>,
  tree: string,
  root: string,
): Promise<string | undefined> {
  const [pin] = await cliPins({ tree, root, engine: contract.engine });
  const stated = contract.change.terraform_cli;
  if (pin?.version === undefined || (stated ?? pin.version) === pin.version) return pin?.version ?? stated;
  throw new TfwaveError(
    'wrong-cli-version',
    `change.terraform_cli is ${stated}, but ${pin.path} pins ${pin.version}.`,
    "Correct it, or leave it out so that the repository's pins hold.",
  );
}

export async function changeOfCli({ frozen, root, original, checkout, tree, side }: Standing): Promise<PinChange> {
  const place = { tree, root: root.path, engine: frozen.contract.engine };
  const [{ version: pinned } = { version: undefined }] = await cliPins({ ...place, tree: checkout });
  const merged = hasReached(original.version, frozen.candidate.version, pinned);
  const from = pinned && !merged ? { version: pinned, providers: [], cli: pinned } : original;
  const wanted = side === 'candidate' ? frozen.candidate : from;
  const edits = await moveCli(place, wanted.version, { unpin: side === 'baseline' && !root.pinsCli });
  const overtaken = merged && pinned !== frozen.candidate.version ? pinned : undefined;
  return {
    from,
    wanted,
    cli: wanted.cli,
    merged,
    landed: merged && (edits.size === 0 || overtaken !== undefined),
    overtaken,
    edits,
  };
}
