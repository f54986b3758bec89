import { expect, test } from '@jest/globals';
import { exitCodeOf } from '../../client/diff.js';
import { renderCauses } from '../../client/render/causes.js';
import { wantsColour } from '../../client/render/terminal.js';
import { comparePlans } from '../../domain/attribution/compare-plans.js';
import { reviewFleet } from '../../domain/causes/review-fleet.js';
import { judgeCoverage } from '../../domain/coverage.js';
import { markdownText, renderCausesMarkdown } from '../../domain/report/markdown.js';
import { diffOne, LATER, planOf, stackOf } from './plans.js';

const tier = (address = 'aws_x.a', to = 'hot') => ({ address, before: { tier: 'cool' }, after: { tier: to } });
const replaced = { ...tier('module.db[0].aws_db_instance.a'), forces: [['tier']] };
const opened = { address: 'aws_x.b', before: { publicly_accessible: false }, after: { publicly_accessible: true } };
const review = (resources, more = {}) => reviewFleet({ stacks: [stackOf('prod', resources)], ...more });
const fleet = (count) => Array.from({ length: count }, (_, i) => stackOf(`s${i}`, [tier()]));

test('forty diffs are three decisions, the dangerous ones first, with ids that last', () => {
  const stacks = [...fleet(38), stackOf('web', [opened]), stackOf('db', [replaced])];
  const { causes, verdicts } = reviewFleet({ stacks });
  expect(causes.map(({ kind, severity, count }) => [kind, severity, count])).toEqual([
    ['forced-replacement', 'block', 1],
    ['changed-default', 'block', 1],
    ['changed-default', 'review', 38],
  ]);
  expect(verdicts).toMatchObject({ s0: 'review', web: 'block', db: 'block' });
  expect(reviewFleet({ stacks: stacks.toReversed() }).causes).toEqual(causes);
  expect(review([tier()]).causes[0].id).toBe(causes[2].id);
});

test("a member's fingerprint covers its stack, address and values", () => {
  const stacks = [
    stackOf('a', [tier(), tier('aws_x.b')]),
    stackOf('b', [tier()]),
    stackOf('b', [tier('aws_x.a', 'cold')]),
  ];
  const prints = stacks.flatMap((stack) =>
    reviewFleet({ stacks: [stack] }).causes[0].members.map((m) => m.fingerprint),
  );
  expect(new Set(prints).size).toBe(4);
});

test.each([
  [{ type: 'aws_db_*' }, 'nothing'],
  [{ address: 'module.db.*' }, 'nothing'],
  [{ address: 'module.db[0].aws_db_instance.a' }, 'nothing'],
  [{ path: 'tier', action: 'replace' }, 'nothing'],
  [{ address: 'module.db[1].*' }, 'allow-blocked'],
  [{ address: 'module.d' }, 'allow-blocked'],
  [{ path: 'tier' }, 'allow-blocked'],
  [{ type: 'aws_db_*', action: 'update' }, 'allow-blocked'],
  [{ type: 'aws_db_*', stacks: ['dev*'] }, 'allow-blocked'],
])('with the allowed rule %j a replacement needs %s', (rule, needs) => {
  const { causes, unmatchedRules } = review([replaced], { allowed: [{ ...rule, reason: 'Expected' }] });
  expect([causes[0].needs, unmatchedRules.length]).toEqual([needs, needs === 'nothing' ? 0 : 1]);
});

test('a block rule beats an allowed rule, for the members that it names', () => {
  const rules = { allowed: [{ type: 'aws_x', reason: 'Expected' }], block: [{ stacks: ['s1'] }] };
  const { causes, verdicts } = reviewFleet({ stacks: fleet(2), ...rules });
  expect(causes).toMatchObject([{ severity: 'block', needs: 'allow-blocked' }]);
  expect(verdicts).toEqual({ s0: 'review', s1: 'block' });
});

test('a block rule sees into a block that is removed', () => {
  const resource = { address: 'aws_x.a', before: { rule: [{ days: 1 }] }, after: { rule: [] } };
  expect(review([resource], { block: [{ path: 'rule[0].days' }] }).verdicts.prod).toBe('block');
});

test.each([
  [undefined, ['prod'], 'allow-blocked'],
  ['smoke', ['dev'], 'allow-blocked'],
  ['smoke', ['prod'], 'nothing'],
])('a value turning unknown, with check %s on %j, needs %s', (check, stacks, needs) => {
  const resource = { ...tier('aws_x.a', LATER), set: { tier: { references: ['local.tier'] } } };
  const rules = { allowed: [{ path: 'tier', reason: 'Expected', check }], checks: [{ name: 'smoke', stacks }] };
  expect(review([resource], rules).causes[0].needs).toBe(needs);
});

test('drift is decided per wave, by people, and leaves the verdict alone', () => {
  const drifted = [{ ...replaced, old: replaced }];
  const stacks = [stackOf('a', drifted, { wave: 'canary' }), stackOf('b', drifted)];
  const { causes, verdicts } = reviewFleet({ stacks, allowed: [{ type: '*', reason: 'Expected' }] });
  expect(causes.map(({ id, needs }) => `${id.split('-')[0]} ${needs}`).sort()).toEqual([
    'canary allow-blocked',
    'production allow-blocked',
  ]);
  expect(verdicts).toEqual({ a: 'clean', b: 'clean' });
});

test('risk rows of the contract, and the storage of the state, block', () => {
  expect(review([tier()], { risks: [{ category: 'scope', paths: ['tier'], why: 'Billing' }] }).causes[0]).toMatchObject(
    { severity: 'block', why: expect.arrayContaining(['Billing']) },
  );
  const bucket = [
    { address: 'aws_s3_bucket_lifecycle_configuration.a', before: { bucket: 'state', days: 1 }, after: { days: 2 } },
  ];
  const verdict = (name) =>
    reviewFleet({ stacks: [stackOf('a', bucket, { backend: { type: 's3', storage: [name] } })] }).verdicts.a;
  expect([verdict('state'), verdict('other')]).toEqual(['block', 'review']);
});

test.each([
  [{ returnPath: 'restore' }, 'explanation'],
  [{ returnPath: 'none' }, 'allow-blocked'],
  [{ returnPath: 'unknown' }, 'allow-blocked'],
  [{ failure: { step: 'plan', diagnostics: [] } }, 'fix'],
  [{ findings: [{ kind: 'policy', severity: 'block', summary: 'Denied', allowable: true }] }, 'allow-blocked'],
])('a stack with %j needs %s, whatever is allowed', (more, needs) => {
  const { causes } = reviewFleet({
    stacks: [stackOf('__proto__', [], more)],
    allowed: [{ address: '*', reason: 'All' }],
  });
  expect(causes).toMatchObject([{ needs }]);
});

test('a new deprecation is shown and needs nobody', () => {
  const warning = (summary) => ({ severity: 'warning', summary, detail: 'Use another.', address: 'aws_x.a' });
  const warnings = { baseline: [warning('Old')], candidate: [warning('Old'), warning('Attribute Deprecated')] };
  const comparison = comparePlans({ baseline: planOf([]), candidate: planOf([]), key: 'k', warnings });
  expect(reviewFleet({ stacks: [stackOf('a', [], { comparison })] })).toMatchObject({
    causes: [{ summary: 'New deprecation: Attribute Deprecated', needs: 'nothing' }],
    verdicts: { a: 'clean' },
  });
});

test('a type that changes and that no canary has blocks', () => {
  const idle = { address: 'aws_z.a', before: { id: 'a' } };
  const stacks = [
    stackOf('dev', [tier()], { canary: true }),
    stackOf('a', [tier('aws_y.a')]),
    stackOf('b', [tier(), idle]),
  ];
  const { verdicts, coverage } = reviewFleet({ stacks });
  expect(verdicts).toEqual({ dev: 'review', a: 'block', b: 'review' });
  expect(coverage).toMatchObject({ uncovered: { types: ['aws_y', 'aws_z'] }, suggested: ['a', 'b'] });
});

test('the suggested canaries are the fewest, where taking the largest first is not', () => {
  const stacks = Object.entries({ big: '1245', left: '123', right: '456' }).map(([name, types]) => ({
    name,
    canary: false,
    inventory: { types: types.split(''), modules: [], providers: [] },
  }));
  expect(judgeCoverage(stacks).suggested).toEqual(['left', 'right']);
});

test('a diff whose changes are all allowed has nothing for a person', () => {
  expect(exitCodeOf(diffOne(opened, {}, { allowed: [{ type: 'aws_x', reason: 'Expected' }] }))).toBe(0);
  expect(exitCodeOf(diffOne(opened, {}, { allowed: [{ type: 'aws_x', stacks: ['dev'], reason: 'Expected' }] }))).toBe(
    3,
  );
});

test('one attribute across types reads as one group, and thousands of members stay short', () => {
  const many = Array.from({ length: 3000 }, (_, i) => tier(`aws_${'xyz'[i % 3]}.a[${i}]`, `v${i}`));
  const text = renderCauses(review(many).causes, { colour: false, next: ({ id }) => `tfwave explain up ${id}` });
  expect(text).toMatch(/^REVIEW tier: changed default, in 3 resource types\n/);
  expect(text).toContain('and 2995 more');
  expect(text.match(/tfwave explain/g)).toHaveLength(3);
  expect(text.split('\n').length).toBeLessThan(25);
});

test("users' text stays text", () => {
  const { causes } = review([tier('aws_x.a["\u001b[2J\n```"]', '\u202e')]);
  expect(renderCauses(causes, { colour: false })).not.toMatch(/(?!\n)[\p{Cc}\p{Bidi_Control}]/u);
  expect(renderCausesMarkdown(causes).match(/^`{3,}.*/gm)).toEqual(['````text', '````']);
  expect(markdownText('<b>[a](b) @ops')).toBe('\\<b\\>\\[a\\](b) @&#8203;ops');
  expect([{}, { NO_COLOR: '1' }].map((env) => wantsColour({ isTTY: true }, env))).toEqual([true, false]);
});

test.each([
  { type: 'aws_db_instance', action: 'replace' },
  { address: 'module.db.aws_db_instance.a' },
  { address: 'module.db' },
])('the rule %j settles a replacement with all that it changes', (rule) => {
  const resource = {
    ...replaced,
    address: `${replaced.address}[0]`,
    before: { tier: 'cool', size: 1, encrypted: false },
    after: { tier: 'hot', size: LATER, encrypted: true },
    set: { size: { references: ['local.size'] } },
  };
  const stacks = [stackOf('prod', [resource])];
  const { causes } = reviewFleet({ stacks, allowed: [{ ...rule, reason: 'Expected' }] });
  expect(causes.map(({ needs }) => needs)).toEqual(['nothing', 'nothing', 'nothing']);
});

test.each([
  ['an update', tier('module.db.aws_x.a'), {}],
  ['drift', tier('module.db["eu"].aws_x.a'), tier('module.db["eu"].aws_x.a')],
  ['a move out of it', { ...tier(), entry: { previous_address: 'module.db.aws_x.a' } }, {}],
])('a block rule on a module blocks %s', (_, resource, old) => {
  const exitCode = (address) => exitCodeOf(diffOne(resource, old, { block: [{ address }] }));
  expect([exitCode('module.db.*'), exitCode('module.d.*')]).toEqual([3, 2]);
});

const keyed = (key) => tier(`module.db["${key}"].aws_x.a`);
const holding = (pin) => ({ address: 'aws_x.source', before: { pin }, marks: { pin: true } });

test.each(['module.db["production"].*', '*production*'])('the block rule %s holds for a hidden key', (address) => {
  const { causes } = review([keyed('production'), holding('production')], { block: [{ address }] });
  expect(causes).toMatchObject([{ severity: 'block', members: [{ address: 'module.db["(sensitive) 1"].aws_x.a' }] }]);
});

test('hidden keys stay apart, and a short secret or a sensitive output of an object hides no address', () => {
  const resources = [
    ...['pin-0001-a', 'pin-0001-b', 'prod-eu-1', 'orders-db'].map(keyed),
    holding(['pin-0001', 'prod']),
  ];
  const output_changes = { a: { actions: ['no-op'], after: { name: 'orders-db' }, after_sensitive: true } };
  const { changes } = comparePlans({
    baseline: planOf([]),
    candidate: planOf(resources, { output_changes }),
    key: 'k',
  });
  expect(changes.map(({ address }) => address.split('"')[1])).toEqual([
    'orders-db',
    '(sensitive) 1',
    '(sensitive) 2',
    'prod-eu-1',
  ]);
});

test.each([
  ['hunter2', 'hunter2'],
  ['correcthorsebattery', 'for_correcthorsebattery'],
])('the secret %s is hidden in the map key %s', (pin, key) => {
  const { causes } = review([
    { address: 'aws_x.a', before: { users: { [key]: 1 } }, after: { users: { [key]: 2 } } },
    holding(pin),
  ]);
  expect([causes.length, JSON.stringify(causes).includes(pin)]).toEqual([1, false]);
});
