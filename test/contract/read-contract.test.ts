import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { checkContract, readContract } from '../../domain/contract/read-contract.js';
import { contractJsonSchema, withKeyTables } from '../../domain/contract/reference.js';
import { checklistOf, rulesOf } from '../../domain/contract/rules.js';
import { TfwaveError } from '../../domain/errors.js';

const BASE = 'change:\n  provider: hashicorp/aws\n  candidate_constraint: "~> 6.0"\n  canary_stack: envs/dev\n';
const read = (text) => readContract(text, 'campaign.yaml');
const docs = (name) => readFileSync(new URL(`../../docs/${name}`, import.meta.url), 'utf8');
const examples = [...docs('contract.md').matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => text);
const FULL = examples[1];

function refusal(text) {
  try {
    read(text);
  } catch (error) {
    if (error instanceof TfwaveError) return `${error.message} ${error.next}`;
    throw error;
  }
  return 'accepted';
}

describe('a valid contract', () => {
  test('gets its defaults', () => {
    expect(
      read(`${BASE}checks: { name: smoke, run: [./smoke, 1.10] }\nwaves: [{ name: Canary }]\nblock:\n`),
    ).toMatchObject({
      change: { canary_stack: ['envs/dev'], production_stacks: [] },
      engine: 'terraform',
      checks: [{ run: ['./smoke', '1.10'], timeout: '5m' }],
      waves: [{ name: 'canary', soak: '0s', check_every: '5m' }],
      block: [],
      approvals: { required: 1, from: [], remind_after: '24h' },
      landing: 'branch',
      max_plan_age: '1h',
    });
  });

  test.each(examples.map((text, index) => [index, text]))('example %d passes again on the worker', (_, text) => {
    expect(checkContract(JSON.parse(JSON.stringify(read(text))))).toEqual(read(text));
  });

  test.each([
    ['CRLF and a BOM', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
    [
      'other case',
      (text) =>
        text
          .replace('provider: hashicorp/aws', 'Provider: HashiCorp/AWS')
          .replace('action: update', 'action: Update')
          .replace('[mon, tue', '[Monday, TUE'),
    ],
    ['other paths', (text) => text.replace('envs/dev', '.\\envs\\dev\\').replace('root: app', 'root: ./app/')],
    ['no-break spaces', (text) => text.replace('  provider: ', '\u00A0 provider:\u00A0')],
    ['unquoted times', (text) => text.replace('"16:00"', '16:00').replace('soak: 30m', 'soak: 30 M')],
    ['a YAML 1.1 header', (text) => `%YAML 1.1\n---\n${text.replace('"16:00"', '16:00')}`],
  ])('reads the same with %s', (_, change) => {
    expect(read(change(FULL))).toEqual(read(FULL));
  });

  test('keeps the text of unquoted numbers', () => {
    const { change, stacks } = read(
      `${BASE.replace('"~> 6.0"', '6.0')}  current_lock: 5.10\nstacks: [{ root: 010, env: { ID: 012345678901, On: True } }]`,
    );
    expect(change).toMatchObject({ candidate_constraint: '6.0', current_lock: '5.10.0' });
    expect(stacks[0]).toMatchObject({ root: '010', env: { ID: '012345678901', On: 'True' } });
  });

  test('shares values through anchors among many stacks', () => {
    const stacks = Array.from({ length: 300 }, (_, i) => `  - { root: r${i}, env: { <<: *env, N: ${i} } }`);
    const contract = read(`${BASE}stacks:\n  - { root: a, env: &env { AWS_PROFILE: prod } }\n${stacks.join('\n')}`);
    expect(contract.stacks[300]?.env).toEqual({ AWS_PROFILE: 'prod', N: '299' });
  });

  test('may be pasted without indentation, with sentences for rules', () => {
    const contract = read(
      `${BASE.replaceAll('  ', '')}allowed:\n- new checksums\n- { type: a, stacks: ./x, reason: r }\nblock:\n- any delete\nevidence:\n- both plans\n`,
    );
    expect(contract.change.provider).toBe('hashicorp/aws');
    expect(rulesOf(contract)).toEqual({ allowed: [{ type: 'a', stacks: ['x'], reason: 'r' }], block: [] });
    expect(checklistOf(contract)).toEqual([
      { section: 'allowed', text: 'new checksums' },
      { section: 'block', text: 'any delete' },
      { section: 'evidence', text: 'both plans' },
    ]);
  });
});

describe('a refusal names the line and the cause', () => {
  test.each([
    ['  canary_stak: a', 'change.canary_stak is not a known key; did you mean "canary_stack"?'],
    ['aprovals:', 'did you mean "approvals"?'],
    ['fixes: a', 'Indent it under "change"'],
    ['  engine: tofu', 'Move it out of "change"'],
    ['  provider: a/b', '"provider" is given twice, first on line 2'],
    ['  Canary_Stack: b', 'is given twice'],
    ['  candidate_version: 5.1.0', 'is outside candidate_constraint'],
    ['  current_lock: ~> 5.0', 'one exact version'],
    ['  production_stacks: a/../../b', 'must stay inside the repository'],
    ['  production_stacks: /etc', 'must be a relative path'],
    ['  production_stacks: *-prod', 'read as an alias'],
    ['  fixes: >= 6', 'put quotes around'],
    ['  fixes: --upload-pack=x', 'must be a git ref'],
    ['\tfixes: a', 'Indent with spaces'],
    ['---\na: b', 'a second YAML document'],
    ['engine: pulumi', 'engine must be one of terraform, tofu'],
    ['max_plan_age: 2h', 'at most 1h'],
    ['allowed: [{ typ: a, reason: b }]', 'did you mean "type"?'],
    ['allowed: [{ type: a }]', 'allowed[0].reason is required'],
    ['allowed: [{ type: a, path: , reason: b }]', 'allowed[0].path has no value'],
    ['allowed: [{ type: a, reason: one, two three }]', 'Put quotes around'],
    ['allowed: [{ type: a, reason: b, check: smoke }]', 'names no check'],
    ['checks: [{ name: a }]', 'needs either "run" or "http"'],
    ['checks: [{ name: a, run: ./a --fast }]', 'must be a list of arguments'],
    ['waves: [{ name: Rollback, stacks: a }]', 'must not be rollback'],
    ['waves: [{ name: a..b, stacks: a }]', 'must not hold ".."'],
    ['waves: [{ name: a, stacks: a, soak: 30 }]', 'duration with a unit'],
    ['waves: [{ name: a }]', 'needs "stacks"'],
    ['waves: [{ name: production, stacks: a }, { name: b, stacks: b }]', 'always runs last'],
    ['stacks: [{ name: "a\\e[2J" }]', 'control characters'],
    ['stacks: [{ root: a }, { root: ./a }]', 'repeats "a"'],
    ['stacks: [{ root: a, var_files: ../../x }]', 'must stay inside the repository'],
    ['stacks: [{ root: a, env: { TF_CLI_ARGS_plan: -destroy } }]', 'is set by tfwave itself'],
    ['stacks: [{ root: a, env: { A: { from_evn: B } } }]', 'from_env'],
    ['approvals: { required: 2, from: [a@example.com] }', 'names only 1'],
    ['approvals: { required: 2, from: [a@example.com, A@example.com] }', 'repeats'],
    ['windows: { days: mon, from: 9:00, to: 17:00, zone: Paris }', 'must be a time zone'],
    ['windows: { days: mon, from: 9:00, to: 17:00, zone: UTC, waves: prod }', 'names no wave'],
    ['freezes: { from: 01/02/2027, to: 2027-03-01, zone: UTC, reason: x }', 'must be a date'],
    ['freezes: { from: 2027-03-02, to: 2027-03-01, zone: UTC, reason: x }', 'must be after'],
    ['evidence: &a [*a]', 'too deeply nested'],
  ])('%s', (line, expected) => {
    expect(refusal(BASE + line)).toContain(expected);
    expect(refusal(BASE + line)).toMatch(/^campaign\.yaml:5: /);
  });

  test.each([
    ['', 'the contract is empty'],
    [`\`\`\`yaml\n${BASE}`, 'Markdown fence'],
    ['just words', 'must be a mapping'],
    ['c\0h\0', 'UTF-8'],
    [BASE.replace(/.*candidate.*\n/, ''), 'needs candidate_constraint or candidate_version'],
    [BASE.replace(/.*canary.*\n/, ''), 'change.canary_stack is required'],
    [BASE + '#'.repeat(3e6), 'larger than 2 MiB'],
  ])('whole file %#', (text, expected) => {
    expect(refusal(text)).toContain(expected);
  });

  test('nested aliases cannot blow up', () => {
    const levels = Array.from({ length: 9 }, (_, i) => `  - &a${i + 1} [${`*a${i}, `.repeat(9)}]`);
    expect(refusal(`${BASE}evidence:\n  - &a0 [x]\n${levels.join('\n')}`)).toContain('aliases');
  });

  test('no damage to a file gives anything but a contract or a refusal', () => {
    const damage = fc.tuple(fc.nat(FULL.length), fc.nat(12), fc.constantFrom(...'\n:-[]{}*&"#, 0'.split(''), ''));
    fc.assert(
      fc.property(damage, ([at, length, put]) => {
        expect(refusal(FULL.slice(0, at) + put + FULL.slice(at + length))).toMatch(/^(accepted|campaign\.yaml:\d+: )/);
      }),
      { seed: 1, numRuns: 400 },
    );
  });
});

describe('secrets', () => {
  test.each([
    'env: { AWS_SECRET_ACCESS_KEY: hunter2 }',
    'env: { ARM_ACCESS_KEY: hunter2 }',
    'env: { TF_VAR_db_password: hunter2 }',
    'env: { TF_TOKEN_app_terraform_io: hunter2 }',
    'env: { PG_CONN_STR: "postgres://me:hunter2@db/state" }',
    'env: { PG_CONN_STR: "host=db password=hunter2" }',
    'backend_config: secret_key=hunter2',
    'backend_config: "conn_str=postgres://me:hunter2@db/state"',
  ])('%s is refused without being repeated', (setting) => {
    const said = refusal(`${BASE}stacks: [{ root: a, ${setting} }]`);
    expect(said).toContain('from_env');
    expect(said).not.toContain('hunter2');
  });

  test.each([
    'env: { AWS_WEB_IDENTITY_TOKEN_FILE: /run/token, GOOGLE_APPLICATION_CREDENTIALS: key.json }',
    'env: { PGPASSWORD: { from_file: /run/pg }, PG_CONN_STR: "postgres://me@db:5432/state" }',
    'backend_config: [key=prod/app.tfstate, skip_credentials_validation=true, kms_key_id=abc, ../eu.hcl]',
  ])('%s holds none', (setting) => {
    expect(refusal(`${BASE}stacks: [{ root: a, ${setting} }]`)).toBe('accepted');
  });
});

test('the docs match the schema (else: npm run docs)', () => {
  expect(docs('contract.md')).toBe(withKeyTables(docs('contract.md')));
  expect(JSON.parse(docs('campaign.schema.json'))).toEqual(contractJsonSchema());
  expect(contractJsonSchema().required).toEqual(['change']);
});
