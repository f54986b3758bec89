import { MAX_STACKS } from '../contract/cross-checks.js';
import { stackSchema } from '../contract/stack-schema.js';
import { repositoryPath } from '../contract/values.js';
import { TfwaveError } from '../errors.js';
import { listed } from '../wording.js';
import type { FoundRoot, FoundStack } from './findings.js';
import { grouped } from './grouped.js';
import { type Note, type NoteCode, noteOn } from './notes.js';
import { type Candidate, isPast, mayUse } from './target.js';

export type StackEntry = Pick<FoundStack, 'name' | 'root' | 'workspace' | 'varFiles' | 'backendConfig'>;

/** A stack's entry under `stacks`, with only the keys that it needs. */
export const entryOf = ({ name, root, workspace, varFiles, backendConfig }: StackEntry) => ({
  ...(name !== root && { name }),
  root,
  ...(workspace !== undefined && { workspace }),
  ...(varFiles.length > 0 && { var_files: varFiles }),
  ...(backendConfig.length > 0 && { backend_config: backendConfig }),
});

function isNameable(stack: FoundStack): boolean {
  const paths = [stack.name, stack.root, ...stack.varFiles, ...stack.backendConfig];
  if (paths.some((path) => path.includes('\uFFFD')) || stack.backendConfig.some((path) => path.includes('=')))
    return false;
  if (paths.length === 2 && stack.name === stack.root) return repositoryPath.safeParse(stack.root).data === stack.root;
  const entry = entryOf(stack);
  const read: Record<string, unknown> = stackSchema.safeParse(entry).data ?? {};
  return Object.entries(entry).every(([key, value]) => String(read[key]) === String(value));
}

export const whyNoStack = (root: FoundRoot): NoteCode | undefined =>
  root.excuse ?? (root.stacks.every(isNameable) ? undefined : 'unnameable');

function nothingToPropose(leftOut: Note[]): TfwaveError {
  const reasons = leftOut.map(({ message, subjects }) => `${message}: ${listed(subjects, 3)}.`);
  return new TfwaveError(
    'no-stacks',
    ['Found no stack to upgrade.', ...reasons].join(' '),
    'Run `tfwave init DIR` on the directory that holds the committed stacks, and check --provider and --to.',
  );
}

/** Takes roots out one reason at a time, and keeps the reasons. */
export class Selection {
  readonly leftOut: Note[] = [];

  constructor(public roots: FoundRoot[]) {}

  drop(reasonFor: (root: FoundRoot) => NoteCode | false | undefined): void {
    const byReason = grouped(this.roots, (root) => [reasonFor(root) || undefined]);
    this.roots = byReason.get(undefined) ?? [];
    for (const [code, roots] of byReason)
      if (code)
        this.leftOut.push(
          ...noteOn(
            code,
            roots.map(({ path }) => path),
          ),
        );
    if (this.roots.length === 0) throw nothingToPropose(this.leftOut);
  }

  isMostly(test: (root: FoundRoot) => boolean): boolean {
    return this.roots.filter(test).length * 2 >= this.roots.length;
  }

  keepUsersOf(provider: string): void {
    this.drop((root) => (mayUse(root, provider) ? root.remoteExecution && 'remote-execution' : 'other-provider'));
    const units = this.isMostly(({ isUnit }) => isUnit);
    this.drop(({ isUnit }) => isUnit !== units && (isUnit ? 'terragrunt-unit' : 'plain-root'));
  }

  keepMovable(provider: string, candidate: Candidate): void {
    this.drop(({ locked }) => {
      const now = locked.get(provider);
      return now !== undefined && isPast(now, candidate) && 'upgraded';
    });
    // A few roots without a lockfile would keep all the others from a first survey.
    if (this.isMostly(({ locked }) => locked.has(provider)))
      this.drop(({ locked }) => !locked.has(provider) && 'unlocked');
    let room = MAX_STACKS;
    this.drop(({ stacks }) => (room -= stacks.length) < 0 && 'too-many');
  }
}
