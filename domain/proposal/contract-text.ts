import { MAX_CONTRACT_LENGTH } from '../contract/read-contract.js';
import { TfwaveError } from '../errors.js';
import { counted, listed, shortened } from '../wording.js';
import { globber } from './globs.js';
import type { Note } from './notes.js';
import type { Proposal, ProposedStack } from './propose.js';
import { entryOf } from './select-roots.js';

const WIDTH = 110;
const MOST_SUBJECTS = 20;

const escaped = (text: string): string =>
  text.replace(
    /(?! )[\p{Cc}\p{Z}\p{Bidi_Control}\uFEFF\uFFFD-\uFFFF]/gu,
    (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** Anything that another YAML reader might not take as text is quoted. */
const scalar = (text: string): string =>
  /^[A-Za-z][\w./*-]*$/.test(text) && !/^(null|true|false|yes|no|on|off|y|n)$/i.test(text)
    ? text
    : escaped(JSON.stringify(text));

function comment(text: string, indent = ''): string[] {
  const lines: string[] = [];
  for (const word of escaped(text).split(' ')) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < WIDTH) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(`${indent}# ${word}`);
  }
  return lines;
}

function field(indent: string, key: string, value: string | string[]): string[] {
  if (typeof value === 'string') return [`${indent}${key}: ${scalar(value)}`];
  const inline = `${indent}${key}: [${value.map(scalar).join(', ')}]`;
  return inline.length <= WIDTH
    ? [inline]
    : [`${indent}${key}:`, ...value.map((each) => `${indent}  - ${scalar(each)}`)];
}

const item = (fields: Record<string, string | string[]>): string[] =>
  Object.entries(fields)
    .flatMap(([key, value]) => field('    ', key, value))
    .map((line, index) => (index === 0 ? `  - ${line.trimStart()}` : line));

const notes = (title: string, all: Note[]): string[] =>
  all.length === 0
    ? []
    : [
        '',
        `# ${title}`,
        ...all.flatMap(({ message, next, subjects }) => [
          '#',
          ...comment(
            `${message} (${subjects.length}): ${listed(
              subjects.map((each) => shortened(each, 500)),
              MOST_SUBJECTS,
            )}.`,
          ),
          ...(next === 'Nothing.' ? [] : comment(`Next: ${next}`)),
        ]),
      ];

function change(proposal: Proposal, short: (names: string[]) => string[]): string[] {
  const { candidate, locked, waves } = proposal;
  const wave = (name: string, key: string) =>
    waves
      .filter((each) => each.name === name)
      .flatMap(({ why, stacks }) => [
        ...comment(`${name === 'canary' ? 'First' : 'Last'} wave, ${counted(stacks.length, 'stack')}. ${why}`, '  '),
        ...field('  ', key, short(stacks)),
      ]);
  const versions = listed(locked.map(({ version, roots }) => `${version} (${counted(roots, 'root')})`));
  return [
    'change:',
    ...comment(proposal.providerReason, '  '),
    ...field('  ', 'provider', proposal.provider),
    ...comment(
      locked.length > 0
        ? `Each root's own lockfile is its baseline: ${versions}.`
        : 'No lockfile gives a baseline. Run `tfwave lock`, or state the version that last applied the stacks.',
      '  ',
    ),
    '  # current_lock: X.Y.Z',
    ...comment(candidate.guessed ? `CHECK THIS. ${candidate.why}` : candidate.why, '  '),
    ...(candidate.version === undefined ? [] : field('  ', 'candidate_version', candidate.version)),
    ...(candidate.constraint === undefined ? [] : field('  ', 'candidate_constraint', candidate.constraint)),
    '  # A git ref with the code changes that the new version needs.',
    '  # fixes: upgrade-fixes',
    ...wave('canary', 'canary_stack'),
    ...wave('production', 'production_stacks'),
  ];
}

const OPTIONAL = `
# What proves that a stack works after its apply, and who decides.
# checks:
#   - { name: smoke, run: [./checks/smoke.sh] }
# approvals: { required: 2, from: [ops@example.com, sec@example.com] }
# rollback: { owner: ops@example.com, deadline: 2h }`;

/** `roots` are all the roots, or all the units, of the repository. */
export function contractText(proposal: Proposal, roots: string[]): string {
  const used = new Set(proposal.stacks.map(({ root }) => root));
  const short = globber([...proposal.stacks.map(({ name }) => name), ...roots.filter((root) => !used.has(root))]);
  const entry = (stack: ProposedStack) => {
    const fields = { ...entryOf(stack), ...(stack.dependsOn.length > 0 && { depends_on: short(stack.dependsOn) }) };
    return Object.keys(fields).length > 1 ? item(fields) : [];
  };
  const entries = proposal.stacks.flatMap(entry);
  const between = proposal.waves.filter(({ name }) => name !== 'canary' && name !== 'production');
  const order = proposal.landingZone
    ? 'This looks like a landing zone, so they go layer by layer'
    : 'They go from low impact to critical';
  const text = [
    '# Proposed by `tfwave init` from the code alone. Paths are relative to the top of the repository.',
    '# `tfwave start FILE --survey-only` shows what the upgrade would do, and applies nothing.',
    ...notes('TO CHECK', proposal.notes),
    '',
    ...change(proposal, short),
    '',
    ...comment(proposal.engineReason),
    `engine: ${proposal.engine}`,
    ...(proposal.terragrunt ? ['terragrunt: true'] : []),
    ...(between.length > 0 ? ['', ...comment(`The waves after the canaries. ${order}.`), 'waves:'] : []),
    ...between.flatMap(({ name, why, stacks }) => [
      ...comment(`${counted(stacks.length, 'stack')}. ${why}`, '  '),
      ...item({ name, stacks: short(stacks) }),
    ]),
    ...(entries.length > 0
      ? [
          '',
          '# Stacks that need more than a directory. Credentials go under env, as in { AWS_PROFILE: prod }.',
          'stacks:',
        ]
      : []),
    ...entries,
    OPTIONAL,
    ...notes('LEFT OUT', proposal.leftOut),
    '',
  ].join('\n');
  if (text.length <= MAX_CONTRACT_LENGTH) return text;
  throw new TfwaveError(
    'contract-too-large',
    'The contract would be larger than 2 MiB.',
    'Run `tfwave init DIR` on smaller directories.',
  );
}
