import { expect, test } from '@jest/globals';
import { checkContract } from '../../domain/contract/read-contract.js';
import { resolveStacks } from '../../domain/contract/resolve-stacks.js';

const ROOTS = ['.', 'app', 'envs/dev', 'envs/prod-a', 'envs/prod-b', 'envs/prod-b/dns', 'network'];
const resolve = ({ change = {}, ...rest }, roots = ROOTS) =>
  resolveStacks(
    checkContract({
      change: { provider: 'aws', candidate_version: '6.0.0', canary_stack: 'envs/dev', ...change },
      ...rest,
    }),
    roots,
  );

test('orders waves, keeps the canary, and lists what is left out', () => {
  const { stacks, waves, leftOut } = resolve({
    change: { production_stacks: ['envs/*', 'eu'] },
    stacks: [
      { name: 'eu', root: 'app', workspace: 'eu', var_files: './eu.tfvars', depends_on: ['network', 'envs/prod-*'] },
      { name: 'us', root: 'app', workspace: 'us' },
    ],
    waves: [
      { name: 'production', parallel: 2 },
      { name: 'early', stacks: 'envs/*-b', soak: '1h30m' },
    ],
    checks: [
      { name: 'all', run: ['true'] },
      { name: 'prod', run: ['true'], stacks: 'envs/prod-*' },
    ],
  });
  expect(stacks.map(({ name, wave, checks }) => [name, wave, checks.join()])).toEqual([
    ['envs/dev', 'canary', 'all'],
    ['envs/prod-b', 'early', 'all,prod'],
    ['envs/prod-a', 'production', 'all,prod'],
    ['eu', 'production', 'all'],
  ]);
  expect(stacks[3]).toMatchObject({
    root: 'app',
    workspace: 'eu',
    varFiles: ['eu.tfvars'],
    dependsOn: ['envs/prod-a', 'envs/prod-b'],
  });
  expect(waves).toEqual([
    { name: 'canary', soakMs: 0, checkEveryMs: 300_000 },
    { name: 'early', soakMs: 5_400_000, checkEveryMs: 300_000 },
    { name: 'production', parallel: 2, soakMs: 0, checkEveryMs: 300_000 },
  ]);
  expect(leftOut.map(({ name }) => name)).toEqual(['us', '.', 'envs/prod-b/dns', 'network']);
});

test('the top of the repository is a stack, and an empty wave is dropped', () => {
  const { stacks, waves } = resolve({ change: { canary_stack: './', production_stacks: '**' } }, ['.']);
  expect(stacks).toMatchObject([{ name: '.', root: '.', wave: 'canary' }]);
  expect(waves.map(({ name }) => name)).toEqual(['canary']);
});

test.each([
  [{ change: { canary_stack: 'envs/dve' } }, 'did you mean "envs/dev"?'],
  [{ change: { production_stacks: 'env/prod-*' } }, 'no stack matches "env/prod-*"'],
  [{ stacks: { name: 'x', root: 'ap' } }, 'did you mean "app"?'],
  [{ stacks: { name: 'network', root: 'app' } }, 'names both a directory and a stack'],
  [{ block: { stacks: 'netwrok' } }, 'a rule in block'],
  [{ waves: { name: 'a', stacks: 'envs/dev' } }, 'in the waves canary and a'],
  [
    {
      waves: [
        { name: 'a', stacks: 'app' },
        { name: 'b', stacks: 'a*' },
      ],
    },
    'in the waves a and b',
  ],
  [
    {
      stacks: [
        { name: 'a', root: 'app' },
        { name: 'b', root: 'app', workspace: 'default', var_files: 'b.tfvars' },
      ],
    },
    'one state',
  ],
  [
    {
      stacks: [
        { root: 'envs/dev', depends_on: 'app' },
        { root: 'app', depends_on: 'network' },
        { root: 'network', depends_on: 'app' },
      ],
    },
    'app -> network -> app',
  ],
  [{ change: { production_stacks: 'app' }, stacks: { root: 'envs/dev', depends_on: 'app' } }, 'later wave production'],
])('refuses %j', (contract, message) => {
  expect(() => resolve(contract)).toThrow(message);
});

test('takes a chain of 5,000 stacks, and no more', () => {
  const roots = Array.from({ length: 5000 }, (_, i) => `s/${i}`);
  const stacks = roots.map((root, i) => ({ root, depends_on: i < 4999 ? [`s/${i + 1}`] : [] }));
  const change = { canary_stack: 's/*' };
  expect(resolve({ change, stacks }, roots).stacks.map(({ name }) => name)).toEqual(roots.toReversed());
  expect(() => resolve({ change }, [...roots, 's/more'])).toThrow('at most 5000');
});
