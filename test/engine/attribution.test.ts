import { expect, test } from '@jest/globals';
import { diffPlans, exitCodeOf } from '../../client/diff.js';
import { comparePlans, revealChanges, volatilePaths } from '../../domain/attribution/compare-plans.js';
import { reviewFleet } from '../../domain/causes/review-fleet.js';
import { judgeSecondPlan } from '../../domain/convergence.js';
import { readPlan, remoteChanges } from '../../domain/plan/read-plan.js';
import { judgeReturnPath } from '../../domain/return-path.js';
import { diffOne, LATER, planOf, planText, stackOf } from './plans.js';

const policy = (Statement) => JSON.stringify({ Version: '2012-10-17', Statement });
const read = { Effect: 'Allow', Action: ['s3:Get*', 's3:List*'], Resource: '*' };
const rule = (port, more = {}) => ({ from_port: port, cidr_blocks: ['10.0.0.0/8'], ...more });
const [STORAGE, GROUP, SQL] = ['azurerm_storage_account.a', 'aws_security_group.a', 'google_sql_database_instance.a'];

// biome-ignore format: one case a line
test.each([
  [STORAGE, { min_tls_version: 'TLS1_0' }, { min_tls_version: 'TLS1_2' }, 'block', 'changed-default'],
  [STORAGE, { cross_tenant_replication_enabled: true }, { cross_tenant_replication_enabled: false }, 'block', 'changed-default'],
  [STORAGE, { network_rules: [{ default_action: 'Deny' }] }, { network_rules: [] }, 'block', 'changed-default'],
  [STORAGE, { identity: [{ type: 'SystemAssigned' }] }, { identity: [] }, 'block', 'changed-default'],
  [STORAGE, { access_tier: 'Cool' }, { access_tier: 'Hot' }, 'review', 'changed-default'],
  [STORAGE, { public_network_access_enabled: null }, { public_network_access_enabled: false }, 'review', 'records-existing'],
  [STORAGE, { tags: { network: 'a' } }, { tags: { network: 'b' } }, 'review', 'changed-default'],
  ['azurerm_subnet.a', { delegation: [{ name: 'web' }] }, { delegation: [] }, 'block', 'changed-default'],
  [SQL, { settings: [{ ip_configuration: [{ ipv4_enabled: false }] }] }, { settings: [{ ip_configuration: [{ ipv4_enabled: true }] }] }, 'block', 'changed-default'],
  [SQL, { deletion_protection: true }, { deletion_protection: false }, 'block', 'changed-default'],
  [SQL, { settings: [{ tier: 'a' }] }, { settings: [{ tier: 'b' }] }, 'review', 'changed-default'],
  ['google_compute_firewall.a', { target_tags: ['web'] }, { target_tags: [] }, 'block', 'changed-default'],
  ['aws_iam_policy.a', { policy: policy([{ Sid: '', ...read }]) }, { policy: policy({ ...read, Action: read.Action.toReversed() }) }, 'review', 'reformatted'],
  ['aws_iam_policy.a', { policy: policy([read]) }, { policy: policy([{ ...read, Action: '*' }]) }, 'block', 'changed-default'],
  ['aws_iam_role.a', { description: 'a' }, { description: 'b' }, 'review', 'changed-default'],
  ['aws_lb.a', { subnets: ['a', 'b'] }, { subnets: ['b', 'a'] }, 'review', 'reordered'],
  [GROUP, { ingress: [rule(1), rule(2)] }, { ingress: [rule(2), rule(1)] }, 'block', 'reordered'],
  [GROUP, { ingress: [rule(1, { self: false })] }, { ingress: [rule(1, { self: null })] }, 'review', 'records-existing'],
  ['aws_x.a', { encryption: [{ enabled: false }] }, { encryption: [] }, 'review', 'records-existing'],
  ['aws_x.a', { encrypted: true }, { encrypted: 'true' }, 'review', 'type-change'],
  ['aws_x.a', { disk: [{ size: 1, kms_key_id: 'k' }] }, { disk: [] }, 'block', 'changed-default'],
  ['aws_x.a', { logging: [{ prefix: 'a' }] }, { logging: [] }, 'review', 'changed-default'],
  ['aws_x.a', { region: 'eu-west-1' }, { region: 'us-east-1' }, 'block', 'changed-default'],
  ['aws_x.a', { kms_key_id: 'k' }, { kms_key_id: LATER }, 'block', 'recomputed'],
  ['azurerm_x.a', { subnet_id: '/subscriptions/a/resourcegroups/b' }, { subnet_id: '/subscriptions/a/resourceGroups/b' }, 'review', 'reformatted'],
  [SQL, { network: 'https://www.googleapis.com/compute/v1/projects/a' }, { network: 'projects/a' }, 'review', 'reformatted'],
  ['aws_x.a', { port: 0 }, { port: '0' }, 'review', 'records-existing'],
  ['acme_thing.a', { admin_password: 'a' }, { admin_password: 'b' }, 'block', 'changed-default'],
])('%s: %j to %j is %s, %s', (address, before, after, verdict, kind) => {
  const diff = diffOne({ address, before, after });
  expect([diff.verdict, diff.causes[0].kind]).toEqual([verdict, kind]);
});

test.each([
  ['region', 'eu-west-1', 'review'],
  ['deletion_protection', true, 'review'],
  ['kms_key_ids', [], 'review'],
  ['public_network_access_enabled', true, 'block'],
])('a new attribute %s that becomes %j is %s', (name, value, verdict) => {
  const resource = { address: 'aws_x.a', before: { id: 'a', [name]: null }, after: { [name]: value } };
  expect(diffOne(resource, { before: { id: 'a' } }).verdict).toBe(verdict);
});

test('a value that the new provider forgets and then clears is a real change', () => {
  const resource = { address: 'aws_x.a', before: { encrypted: null }, after: { encrypted: false } };
  expect(diffOne(resource, { before: { encrypted: true } }).verdict).toBe('block');
});

test('drift in a set stays drift when a new attribute reorders the set', () => {
  const old = {
    before: { ingress: [rule(1), rule(2, { note: 'x' })] },
    after: { ingress: [rule(1), rule(2, { note: 'y' })] },
  };
  const grown = (note) => ({ ingress: [rule(2, { a: 'a', note }), rule(1, { a: 'b' })] });
  const diff = diffOne({ address: GROUP, before: grown('x'), after: grown('y') }, old);
  expect([diff.verdict, diff.changes[0].origin, diff.vanished]).toEqual(['clean', 'drift', []]);
});

test('drift in one item hides neither the same change to another, nor its absence', () => {
  const rules = (...open) => ({ ingress: open.map((self, port) => rule(port, { self })) });
  const [one, two] = [rules(true, false), rules(true, true)].map((after) => ({ before: rules(false, false), after }));
  const { verdict, changes } = diffOne({ address: GROUP, ...two }, one);
  expect([verdict, changes[0].attributes.map(({ origin }) => origin)]).toEqual(['block', ['drift', 'upgrade']]);
  expect(diffOne({ address: GROUP, ...one }, two).vanished).toMatchObject([{ paths: ['ingress.1.self'] }]);
});

test('a new provider that removes more than the drift did is at fault too', () => {
  const old = { before: { ingress: [rule(22)] }, after: { ingress: [] } };
  const diff = diffOne({ address: GROUP, before: { ingress: [rule(22), rule(443)] }, after: { ingress: [] } }, old);
  expect([diff.verdict, diff.changes[0].origin]).toEqual(['block', 'both']);
});

test.each([
  ['an update that becomes a replacement', { after: { size: 2 } }, { after: { size: 2 }, forces: [['size']] }, 'block'],
  [
    'a second reason to replace',
    { after: { size: 2 }, forces: [['size']] },
    { after: { size: 2, name: 'b' }, forces: [['size'], ['name']] },
    'block',
  ],
  [
    'an update that becomes a taint',
    { after: { size: 2 } },
    { after: { size: 2 }, actions: ['delete', 'create'] },
    'block',
  ],
  [
    'a replacement that becomes an update',
    { after: { size: 2 }, forces: [['size']] },
    { after: { size: 2 } },
    'review',
  ],
  ['more computed attributes', { after: { size: 2 } }, { after: { size: 2, name: LATER } }, 'clean'],
  [
    'more unset attributes in a replacement',
    { after: { size: 2 }, forces: [['size']] },
    { after: { size: 2, note: null }, forces: [['size']] },
    'clean',
  ],
  ['a deletion in both plans', { after: null }, { after: null }, 'clean'],
  ['a forget that becomes a deletion', { after: null, actions: ['forget'] }, { after: null }, 'block'],
])('over drift: %s', (_, old, change, verdict) => {
  const before = { size: 1, name: 'a', note: '' };
  expect(diffOne({ address: 'aws_x.a', before, ...change }, old).verdict).toBe(verdict);
});

test.each([
  [{ region: 'eu-west-1', arn: LATER, tags_all: { a: 'b' }, rule: [{ days: 1, mode: '' }] }, 'clean', []],
  [{ rule: [{ days: 1, mode: 'fast' }] }, 'review', ['rule.0.mode']],
  [{ encrypted: false }, 'block', ['encrypted']],
  [{ encrypted: LATER }, 'block', ['encrypted']],
])('an object that both plans create, now with %j, is %s', (more, verdict, paths) => {
  const after = { encrypted: true, tags: { a: 'b' }, tags_all: LATER, rule: [{ days: 1 }] };
  const diff = diffOne({ address: 'aws_x.a', after: { ...after, ...more } }, { after });
  expect([diff.verdict, diff.changes[0].paths]).toEqual([verdict, paths]);
});

test.each([
  ['a deletion', { after: null }],
  ['a forget', { after: null, actions: ['forget'] }],
  ['a create with a forget', { after: {}, actions: ['create', 'forget'] }],
  ['an unknown action', { after: {}, actions: ['transmute'] }],
  ['an object that the new provider does not find', { before: null, after: { id: LATER } }],
  ['a configured value turning unknown', { after: { size: LATER }, set: { size: { references: ['local.size'] } } }],
  ['another provider alias', { provider: 'aws.other' }],
])('%s blocks', (_, change) => {
  const before = { id: 'a', size: 1 };
  expect(diffOne({ address: 'aws_x.a', before, ...change }, { before }).verdict).toBe('block');
});

test.each([
  { deferred_changes: [{ reason: 'absent_prereq' }] },
  { action_invocations: [{ address: 'action.aws_lambda_invoke.a' }] },
  { complete: false },
  { errored: true },
])('a candidate with %j blocks', (more) => {
  expect(diffPlans(planOf([]), planOf([], more)).verdict).toBe('block');
});

test('a plan of other resources blocks', () => {
  const only = (address) => planOf([{ address, before: { id: 'a' } }]);
  expect(diffPlans(only('aws_x.a'), only('aws_x.b')).verdict).toBe('block');
});

test('a deposed object is apart from the current one', () => {
  const current = { address: 'aws_x.a', before: { id: 'new' } };
  const deposed = { address: 'aws_x.a', before: { id: 'old' }, after: null, entry: { deposed: 'abc' } };
  const diff = diffPlans(planOf([current, deposed]), planOf([deposed, { ...current, after: null }]));
  expect(diff.changes.map(({ deposed, origin }) => [deposed, origin])).toEqual([
    [undefined, 'upgrade'],
    ['abc', 'drift'],
  ]);
});

test.each([
  ['the subscription that the resources are in', {}, 'one', 'clean'],
  ['another subscription', {}, 'two', 'block'],
  ['a changed subscription', { subscription_id: { constant_value: 'one' } }, 'two', 'block'],
])('naming %s in the provider', (_, old, subscription, verdict) => {
  const resources = [{ address: STORAGE, before: { id: '/subscriptions/one/resourceGroups/a' } }];
  const using = (expressions) => planOf(resources, { providers: { main: { name: 'azurerm', expressions } } });
  expect(diffPlans(using(old), using({ subscription_id: { constant_value: subscription } })).verdict).toBe(verdict);
});

test('numbers beyond double precision are told apart', () => {
  const resource = { address: 'aws_x.a', before: { size: 1 }, after: { size: 777 } };
  const setting = (digits) => readPlan(planText([resource]).replaceAll('777', digits), 'plan');
  const [{ attributes }] = diffPlans(setting('9007199254740992'), setting('9007199254740993')).changes;
  expect(attributes).toMatchObject([{ origin: 'both', after: '9007199254740993', baselineAfter: '9007199254740992' }]);
});

test('a newly sensitive value is a change, though not a remote one', () => {
  const resource = {
    address: 'aws_x.a',
    before: { pin: 'hunter2222' },
    after: {},
    change: { after_sensitive: { pin: true } },
  };
  const diff = diffOne(resource);
  expect([diff.verdict, diff.causes[0].kind, diff.changes[0].paths]).toEqual(['review', 'newly-sensitive', ['pin']]);
  expect(JSON.stringify(diff)).not.toContain('hunter2222');
  expect(remoteChanges(planOf([resource]))).toEqual([]);
  expect(revealChanges({ baseline: planOf([]), candidate: planOf([resource]) })).toMatchObject([
    { after: '"hunter2222"' },
  ]);
});

test('map keys such as __proto__ are ordinary keys', () => {
  const tags = (value) => JSON.parse(`{"__proto__": "${value}", "constructor": "${value}"}`);
  const diff = diffOne({ address: 'aws_x.a', before: { tags: tags('a') }, after: { tags: tags('b') } });
  expect(diff.changes[0].paths).toEqual(['tags.__proto__', 'tags.constructor']);
});

test('an offset from the time of the plan is drift', () => {
  const at = (day) =>
    planOf([{ address: 'aws_x.a', before: { ends: '' }, after: { ends: `2030-02-0${day}T00:00:00Z` } }], {
      timestamp: `2030-01-0${day}T00:00:00Z`,
    });
  expect(exitCodeOf(diffPlans(at(1), at(2)))).toBe(2);
  expect(diffPlans(at(1), at(2)).verdict).toBe('clean');
});

const setting = (before, after) => planOf([{ address: 'aws_x.a', before: { stamp: before }, after: { stamp: after } }]);

test('a volatile value counts by name, in attribution and digest', () => {
  const [baseline, first, second] = [setting('0', '1'), setting('0', '2'), setting('0', '3')];
  expect(comparePlans({ baseline, candidate: first, key: 'k' })).toMatchObject({
    unsettled: true,
    changes: [{ origin: 'both' }],
  });
  const volatile = volatilePaths(first, second);
  const [a, b] = [first, second].map((candidate) => comparePlans({ baseline, candidate, key: 'k', volatile }));
  expect(a).toMatchObject({ unsettled: false, changes: [{ origin: 'drift' }], digestLines: b.digestLines });
});

test('a present value that keeps moving does not hide what it is changed to', () => {
  const [baseline, applied, second] = [setting('a', 'old'), setting('b', 'new'), setting('c', 'new')];
  const volatile = volatilePaths(applied, second);
  expect(comparePlans({ baseline, candidate: applied, key: 'k', volatile }).changes[0].origin).toBe('both');
  expect(judgeSecondPlan({ baseline, applied, second }).outcome).toBe('keeps-changing');
});

test('the digest follows values and the key', () => {
  const lines = (after, key) =>
    comparePlans({ baseline: planOf([]), candidate: setting('a', after), key }).digestLines.join();
  expect(new Set([lines('b', 'k'), lines('b', 'k'), lines('c', 'k'), lines('b', 'other')]).size).toBe(3);
});

test('an object created at a higher schema version locks the old provider out, whatever the rehearsal said', () => {
  const creating = (schema) => planOf([{ address: 'aws_x.a', after: { size: 1 }, schema }]);
  const judge = (schema, oldProviderReads) =>
    judgeReturnPath({ baseline: creating(0), candidate: creating(schema), oldProviderReads });
  expect([judge(1, true), judge(0, true), judge(0, undefined)]).toEqual(['none', 'open', 'unknown']);
});

test('an object that is sensitive as a whole is still judged by its attributes', () => {
  const diff = diffOne({ address: 'aws_x.a', before: { encrypted: true }, after: { encrypted: false }, marks: true });
  expect(diff.causes).toMatchObject([
    { severity: 'block', attribute: 'encrypted', members: [{ after: '(sensitive)' }] },
  ]);
});

test('a mark on one item of a list hides that attribute in all, as items move', () => {
  const rules = (...pins) => ({ rule: pins.map((pin, size) => ({ pin, size })) });
  const marks = { rule: [{}, { pin: true }] };
  const diff = diffOne({ address: 'aws_x.a', before: rules('one', 'two'), after: rules('three'), marks });
  expect(diff.changes[0].attributes[0].after).toBe('[{ pin = (sensitive), size = 0 }]');
});

test.each([
  ['a value that changes with no action', { after: { size: 2 }, actions: ['no-op'] }],
  ['a literal turning unknown', { after: { size: LATER }, set: { size: { constant_value: 1 } } }],
  [
    'a literal in a block turning unknown',
    { after: { disk: [{ size: LATER }] }, set: { disk: [{ size: { constant_value: 1 } }] } },
  ],
  ['the same provider name from another host', { entry: { provider_name: 'example.com/hashicorp/aws' } }],
  ['an update of a data source', { after: {}, entry: { mode: 'data' } }],
  ['a risky name under a sensitive mark', { after: { disk: [{ size: 1, encrypted: false }] }, marks: { disk: true } }],
])('%s blocks', (_, change) => {
  const before = { id: 'a', size: 1, disk: [{ size: 1, encrypted: true }] };
  expect(diffOne({ address: 'aws_x.a', before, ...change }).verdict).toBe('block');
});

test('an unknown action in the baseline alone blocks', () => {
  expect(diffOne({ address: 'aws_x.a', before: { id: 'a' } }, { actions: ['transmute'] }).verdict).toBe('block');
});

test.each([
  [{ alias: 'west' }, { alias: 'east' }],
  [
    { expressions: { access_key: { constant_value: 'one' } } },
    { expressions: { access_key: { constant_value: 'two' } } },
  ],
])('a provider configuration that goes from %j to %j blocks', (old, config) => {
  const using = (more) => planOf([], { providers: { main: { name: 'aws', ...more } } });
  expect(diffPlans(using(old), using(config)).verdict).toBe('block');
});

test('a move to another address does not hide a move to another provider alias', () => {
  const moved = {
    address: 'aws_x.b',
    before: { id: 'a' },
    entry: { previous_address: 'aws_x.a' },
    provider: 'aws.other',
  };
  expect(diffPlans(planOf([{ address: 'aws_x.a', before: { id: 'a' } }]), planOf([moved])).verdict).toBe('block');
});

// biome-ignore format: one case a line
test.each([
  ['undoes the upgrade where the baseline had drift', ['old', 'wanted'], ['new', 'wanted'], 'both', 'block'],
  ['removes a key that the baseline would have removed another of', ['old', null], ['new', null], 'both', 'block'],
  ['repeats a permanent diff', ['old', 'wanted'], ['old', 'wanted'], 'drift', 'clean'],
  ['renews what every apply renews', ['first', LATER], ['second', LATER], 'drift', 'clean'],
])('an inverse plan that %s', (_, old, inverse, origin, verdict) => {
  const set = { kms_key_id: { references: ['local.key'] } };
  const [baseline, candidate] = [old, inverse].map(([before, after]) =>
    planOf([{ address: 'aws_x.a', before: { kms_key_id: before }, after: { kms_key_id: after }, set }]),
  );
  const comparison = comparePlans({ baseline, candidate, key: 'k', stateMoved: true });
  const { verdicts } = reviewFleet({ stacks: [stackOf('a', [], { comparison })] });
  expect([comparison.changes[0].origin, verdicts.a]).toEqual([origin, verdict]);
});

test('a permanent diff from a value that keeps moving is explained', () => {
  const [baseline, applied, second] = ['a', 'a', 'b'].map((before) => setting(before, 'wanted'));
  expect(judgeSecondPlan({ baseline, applied, second }).outcome).toBe('explained');
});

test.each(['', '[0]', '["a"]', '["a\\"b"]', '["<é>"]'])(
  'the schema version of a new object with the key %s is read',
  (key) => {
    const resources = [
      { address: 'aws_x.idle', before: { size: 1 } },
      { address: `aws_x.a${key}`, after: { size: 1 }, schema: 1 },
    ];
    const candidate = readPlan(planText(resources).replaceAll('<', '\\u003c'), 'plan');
    expect(diffPlans(planOf(resources.slice(0, 1)), candidate).lockOuts).toMatchObject([{ address: `aws_x.a${key}` }]);
  },
);
