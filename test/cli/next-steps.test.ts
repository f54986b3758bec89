import { expect, test } from '@jest/globals';
import { execaSync } from 'execa';
import fc from 'fast-check';
import { commandLine } from '../../client/next-steps.js';
import { applied, atGate, cause, status, wait, waiting } from './statuses.js';

const problem = (kind: string, stack = 'envs/dev') => ({ stack, kind, message: 'It failed.' });
const touched = { stacks: [applied('envs/dev')] };

test.each([
  ['running', status(), ['status aws-6 --wait']],
  ['running with no worker', status({ noWorker: 'external' }), ['worker', 'status aws-6 --wait']],
  ['a clear gate', atGate(), ['approve aws-6 --digest d1', 'reject aws-6 --reason WHY']],
  [
    'a gate with each kind of cause',
    atGate({
      unexplained: ['a', 'b'],
      causes: [cause('a', 'explanation'), cause('b', 'allow-blocked', ['db']), cause('settled', 'explanation')],
    }),
    [
      'causes aws-6 --wave canary',
      'explain aws-6 a --reason WHY',
      'show aws-6 db',
      'skip aws-6 db --reason WHY',
      'explain aws-6 b --reason WHY --allow-blocked',
      'approve aws-6 --digest d1',
    ],
  ],
  [
    'a cause that cannot be allowed',
    atGate({ unexplained: ['a'], causes: [cause('a', 'fix')] }, { problems: [problem('configuration')] }),
    [
      'causes aws-6 --wave canary',
      'logs aws-6 envs/dev',
      'skip aws-6 envs/dev --reason WHY',
      'amend aws-6 FILE',
      'approve aws-6 --digest d1',
    ],
  ],
  [
    'a merge',
    waiting('merge', { branch: 'tfwave/aws-6/canary' }),
    ['git -C /srv/infra switch main', 'git -C /srv/infra merge tfwave/aws-6/canary', 'resume aws-6'],
  ],
  [
    "a rollback's gate",
    atGate(
      { wave: 'rollback' },
      {
        turnedBack: [
          { stack: 'db', wayBack: 'inverse-plan' },
          { stack: 'app', wayBack: 'restore' },
        ],
      },
    ),
    ['show aws-6 db', 'approve aws-6 --digest d1', 'reject aws-6 --reason WHY'],
  ],
  ['a plain pause', waiting('operator'), ['resume aws-6', 'abort aws-6']],
  [
    'a failed check',
    waiting('operator', { problems: [problem('check')], ...touched }),
    [
      'logs aws-6 envs/dev',
      'resume aws-6',
      'skip aws-6 envs/dev --reason WHY',
      'rollback aws-6 --dry-run',
      'abort aws-6',
    ],
  ],
  [
    'an unknown outcome, which resume cannot answer',
    waiting('operator', { problems: [problem('check', 'other'), problem('unknown-outcome', "-it's")] }),
    [
      `logs aws-6 './-it'\\''s'`,
      `resolve aws-6 './-it'\\''s' --applied`,
      `resolve aws-6 './-it'\\''s' --replan`,
      'abort aws-6',
    ],
  ],
  ['completed', status({ state: 'completed' }), ['evidence aws-6']],
  ['aborted after an apply', status({ state: 'aborted', ...touched }), ['rollback aws-6 --dry-run', 'evidence aws-6']],
])('next commands: %s', (_, { next }, expected) => {
  expect(next.map(({ command }) => command.replace(/^tfwave /, ''))).toEqual(expected);
});

const approvers = ['OPS@example.com', 'sec@example.com', 'net@example.com', 'db@example.com'];

test.each([
  [status(), null],
  [status({ noWorker: 'embedded' }), 'a worker'],
  [atGate(), '1 approver'],
  [atGate({ required: 3, approvedBy: ['sec@example.com'] }), '2 more approvers'],
  [atGate({ required: 2, approvers, approvedBy: ['sec@example.com'] }), '1 more of net@example.com, db@example.com'],
  [atGate({ approvers: approvers.slice(0, 2) }), 'sec@example.com'],
  [atGate({ approvers: approvers.slice(0, 1) }), '1 of the approvers, but too few of them may still approve'],
  [atGate({ wave: 'rollback' }), 'anyone on call'],
  [waiting('merge'), 'someone who can merge into main'],
  [waiting('operator'), 'the operator, ops@example.com'],
  [
    waiting('operator', { rollbackOwner: 'sre@example.com', wait: wait({ rollbackDeadline: true }) }),
    'the rollback owner, sre@example.com',
  ],
])('who is awaited, case %#', ({ awaiting }, expected) => {
  expect(awaiting).toBe(expected);
});

test('a shell reads back exactly the words of a command', () => {
  const words = ['', '$(false)', '`false`', "it's", 'a b', '*', '~', '#', '!x', '\\', '"', 'a\nb', '=x', '{a,b}'];
  words.push(...fc.sample(fc.string(), { seed: 1, numRuns: 300 }));
  const { stdout } = execaSync('sh', ['-c', commandLine('printf', '%s\\0', ...words)]);
  expect(stdout.split('\0').slice(0, -1)).toEqual(words);
});
