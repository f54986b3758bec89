/** Something to know or to do about some roots or stacks. */
export interface Note {
  code: NoteCode;
  message: string;
  next: string;
  subjects: string[];
}

const ADD_BY_HAND = 'If one is deployed, add it to a wave.';

const WORDING = {
  // Reasons to leave a directory out.
  example: ['Examples or templates', ADD_BY_HAND],
  test: ['Tests or fixtures', ADD_BY_HAND],
  module: ['Modules, which move with the roots that call them', 'Nothing.'],
  'unreadable-lockfile': ['The lockfile is not valid', 'Restore it from git, or resolve its merge conflict.'],
  unnameable: [
    'A contract cannot spell the path',
    'Rename it without backslashes, control characters or outer spaces.',
  ],
  'other-provider': ['Not using the provider', 'Nothing.'],
  'remote-execution': [
    'Remote execution (`cloud` or `remote`) leaves no saved plan to apply',
    'Upgrade these where they run.',
  ],
  upgraded: ['On the candidate version, or past it', 'Nothing.'],
  'plain-root': [
    'Not Terragrunt units, and a campaign runs one kind',
    'Run `tfwave init DIR` on their directory for a second contract.',
  ],
  'terragrunt-unit': [
    'Terragrunt units, and a campaign runs one kind',
    'Run `tfwave init DIR` on their directory for a second contract.',
  ],
  unlocked: [
    'No lockfile says which version is in use',
    'Propose lockfiles with `tfwave lock`, merge them, and run `tfwave init --force`.',
  ],
  'too-many': ['Past the most stacks that one campaign takes', 'Run `tfwave init DIR` on smaller directories.'],

  // Things to check.
  'no-lockfile': [
    'No lockfile says which version is in use, so the campaign cannot start',
    'Propose lockfiles as a first change with `tfwave lock`, or state the version that last applied them as current_lock.',
  ],
  'ignored-lockfile': [
    'The lockfile is git-ignored, so the baseline is the copy on this machine',
    'Stop ignoring it, and commit it or run `tfwave lock`.',
  ],
  'no-safe-canary': [
    'No non-production stack can go first by itself, so these canaries may be production',
    'Check that they can take a failure, or name others in canary_stack.',
  ],
  uncovered: [
    'Production has resource types or modules that no canary has',
    'Add a canary that has them, or expect a review where they change.',
  ],
  cycle: [
    'Stacks depend on each other in a cycle, so they share a wave and have no depends_on among them',
    'Break the cycle, or state the order in depends_on.',
  ],
  'outside-dependency': ['Dependencies that take no part in this campaign', 'Nothing, unless they should move first.'],
  'unmatched-state': [
    'No stack was found to keep the state that these read',
    'If a stack here keeps it, add depends_on.',
  ],
  'guessed-workspace': [
    'Only a variables file suggests the workspace',
    'Compare with `terraform workspace list`, or give backend_config or env instead.',
  ],
  'unlisted-workspaces': [
    'The code uses terraform.workspace, but no file names a workspace',
    'Add an entry to stacks for each one in `terraform workspace list`.',
  ],
  'partial-backend': [
    'The backend block does not say where the state is',
    'Add backend_config to their entries in stacks.',
  ],
  'unused-var-files': ['There are variables files that match no stack', 'Add them to var_files where they apply.'],
  'state-absent': [
    'The state is a local file that is not on this machine',
    'Work where the state is, or take these out of the waves.',
  ],
  'syntax-error': ['A file could not be read in full', 'Run `terraform validate` there.'],
  uncommitted: [
    'Files differ from the last commit, which is what a campaign takes',
    'Commit them, and run `tfwave init --force`.',
  ],
} as const;

export type NoteCode = keyof typeof WORDING;

/** No note at all without subjects. */
export const noteOn = (code: NoteCode, subjects: string[]): Note[] =>
  subjects.length > 0 ? [{ code, message: WORDING[code][0], next: WORDING[code][1], subjects }] : [];
