import { mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, jest, test } from '@jest/globals';
import { run } from '../../client/cli/commands/diff.js';
import { MAX_JSON_BYTES } from '../../domain/plan/parse-json.js';
import { planDocument } from '../../domain/plan/plan-document.js';
import { changesOutputs, isEmptyPlan, readPlan, readsRemoteState } from '../../domain/plan/read-plan.js';
import { createRedactor, secretsOfPlans, secretsOfState } from '../../domain/redaction/index.js';
import { planOf, planText } from './plans.js';

const idle = { address: 'aws_x.a', before: { tier: 'cool' } };
const text = planText([{ ...idle, after: { tier: 'hot' } }]);

test.each([
  ['plan-empty', ' \n'],
  ['plan-truncated', text.slice(0, -1)],
  ['plan-truncated', text.slice(0, 25)],
  ['plan-is-binary', 'PK\u0003\u0004\u0014'],
  ['plan-is-state', '{"version":4,"serial":1,"lineage":"a","resources":[]}'],
  ['plan-is-state', '{"format_version":"1.0","values":{}}'],
  ['plan-is-stream', '{"@level":"info"}\n{"@level":"info"}\n'],
  ['plan-not-json', 'Terraform will perform the following actions:'],
  ['plan-not-json', text + text],
  ['plan-not-json', '{"password": hunter2222}'],
  ['not-a-plan', '[]'],
  ['plan-too-deep', '['.repeat(1e6)],
  ['plan-format-unsupported', text.replace('"1.2"', '"2.0"')],
  ['plan-malformed', '{"format_version":"1.2","resource_changes":{}}'],
  ['plan-malformed', '{"format_version":"1.2","resource_changes":[{"address":"a.b"}]}'],
  ['plan-malformed', planText([idle, idle])],
])('bad input is named %s (%#)', (code, input) => {
  expect(() => readPlan(input, 'x.json')).toThrow(
    expect.objectContaining({ code, message: expect.stringMatching(/^x\.json (?!.*hunter)/) }),
  );
});

test('a plan is empty only if it does nothing at all', () => {
  const output = planOf([idle], { output_changes: { a: { actions: ['update'], before: 1, after: 2 } } });
  const moved = planOf([{ ...idle, entry: { previous_address: 'aws_x.b' } }]);
  expect([planOf([idle]), output, moved, planOf([], { errored: true })].map(isEmptyPlan)).toEqual([
    true,
    false,
    false,
    false,
  ]);
  expect([output, moved].map(changesOutputs)).toEqual([true, false]);
  expect([moved, planOf([{ address: 'data.terraform_remote_state.a', before: {} }])].map(readsRemoteState)).toEqual([
    false,
    true,
  ]);
});

const secret = 'p@ss "w<rd>/é1';
const base64 = (clear) => Buffer.from(clear).toString('base64');

test.each([
  [[secret], `a ${secret} b`, 'a (sensitive) b'],
  [[secret], JSON.stringify({ a: secret }), '{"a":"(sensitive)"}'],
  [[secret], `?a=${encodeURIComponent(secret)}&b`, '?a=(sensitive)&b'],
  [[secret], base64(secret), '(sensitive)'],
  [['first line\nsecond line'], '> second line', '> (sensitive)'],
  [['abcdefgh12', 'gh12345678'], 'abcdefgh12345678!', '(sensitive)!'],
  [['prod'], 'prod is a product', '(sensitive) is a product'],
  [['1', ''], '1 to add, pin=1, "1"', '1 to add, pin=(sensitive), "(sensitive)"'],
])('%j is hidden in %s', (secrets, clear, hidden) => {
  expect(createRedactor(secrets)(clear)).toBe(hidden);
});

test.each(['', 'a', 'ab'])('a secret is hidden inside a longer base64 text, after %j', (prefix) => {
  expect(createRedactor([secret])(base64(`${prefix}${secret} and more`))).toMatch(/^.{0,4}\(sensitive\)/);
});

test('secrets come from variables, outputs and the marks of either plan', () => {
  const baseline = planOf([{ address: 'aws_x.a', before: { pin: 'was-unmarked', name: 'open' } }]);
  const candidate = planOf([{ address: 'aws_x.a', before: { pin: 'is-marked' }, marks: { pin: true } }], {
    variables: { a: { value: { b: ['variable'] } }, c: { value: 'open' } },
    rootModule: { variables: { a: { sensitive: true, default: 'default' }, c: {} } },
    output_changes: { a: { actions: ['create'], after: 'output', after_sensitive: true } },
  });
  expect(secretsOfPlans([baseline, candidate]).sort()).toEqual([
    'default',
    'is-marked',
    'output',
    'variable',
    'was-unmarked',
  ]);
});

test('secrets of a state come from its marks and from names', () => {
  const path = [
    { type: 'get_attr', value: 'env' },
    { type: 'index', value: { value: 'A', type: 'string' } },
  ];
  const instance = {
    attributes: { env: { A: 'marked', B: 'open' }, admin_password: 'only-named' },
    sensitive_attributes: [path],
  };
  const state = {
    outputs: { a: { value: 'output', sensitive: true }, b: { value: 'open' } },
    resources: [{ instances: [instance] }],
  };
  expect(secretsOfState(JSON.stringify(state)).sort()).toEqual(['marked', 'only-named', 'output']);
});

const folder = mkdtempSync(join(tmpdir(), 'tfwave-diff-'));
afterAll(() => rmSync(folder, { recursive: true }));

function saved(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

async function diff(candidate, options = {}) {
  const write = jest.spyOn(process.stdout, 'write').mockImplementation(() => true);
  try {
    return [await run(saved('baseline.json', planText([idle])), candidate, options), write.mock.calls.join('')];
  } finally {
    write.mockRestore();
  }
}

test.each(['utf8', 'utf16le'])('diff reads a plan saved as %s with a byte order mark', async (encoding) => {
  const [code, output] = await diff(saved('marked.json', Buffer.from(`\uFEFF${text}\r\n`, encoding)), { json: true });
  expect([code, JSON.parse(output)]).toMatchObject([2, { verdict: 'review', changes: [{ paths: ['tier'] }] }]);
});

test("diff applies a contract's rules", async () => {
  const yaml =
    'change: { provider: hashicorp/aws, candidate_constraint: "~> 6.0", canary_stack: dev }\nblock: [{ path: tier }, { type: none }]';
  const [code, output] = await diff(saved('plan.json', text), {
    markdown: true,
    contract: saved('campaign.yaml', yaml),
  });
  expect(code).toBe(3);
  expect(output).toMatch(/^## Provider upgrade: block\n[^]*matches nothing/);
});

test('diff refuses a missing file, and an oversized one unread', async () => {
  await expect(diff(join(folder, 'none'))).rejects.toMatchObject({ code: 'file-unreadable' });
  truncateSync(saved('huge.json', ''), MAX_JSON_BYTES + 1);
  await expect(diff(join(folder, 'huge.json'))).rejects.toMatchObject({ code: 'plan-too-large' });
});

test.each([0, 2])('values that repeat are read whole, at an indent of %i', (indent) => {
  const before = { before: { a: '}' }, after: { a: '}' }, list: [1] };
  const resources = [
    { address: 'aws_x.same', before },
    { address: 'aws_x.longer', before, after: { more: 1 } },
  ];
  const { changes } = readPlan(JSON.stringify(JSON.parse(planText(resources)), undefined, indent), 'plan');
  expect([...changes.values()].map(({ after }) => after)).toEqual([before, { ...before, more: 1 }]);
});

test("the state is read whole, and users' values that look like a plan's own are left alone", () => {
  const before = { tier: 'cool' };
  const lookAlike = { resources: [{ address: 'aws_x.a', values: before }] };
  const plan = planOf([
    { address: 'aws_x.a', before, marks: { tier: true } },
    { address: 'aws_x.a', before: { tier: 'old' }, after: null, entry: { deposed: 'abc' } },
    { address: 'aws_x.b', before: { tier: 'cool', more: 1 }, change: { before } },
    { address: 'data.aws_x.c', before: lookAlike },
  ]);
  expect([...plan.prior.values()].map(({ values, marks }) => [values, marks])).toEqual([
    [before, { tier: true }],
    [{ tier: 'old' }, {}],
    [{ tier: 'cool', more: 1 }, {}],
    [lookAlike, {}],
  ]);
});

test('the document of a plan, which evidence is made from, is whole', () => {
  const whole = planText([idle]);
  expect(planDocument(whole, 'plan')).toEqual(JSON.parse(whole));
});
