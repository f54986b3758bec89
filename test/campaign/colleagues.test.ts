import { readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { effect, versions } from '../support/estate.js';
import { Lab, until, upgrade } from '../support/lab.js';

let lab: Lab;
beforeAll(async () => {
  lab = await Lab.open({ providers: { random: ['3.6.3', '3.9.0'] } });
}, 600_000);
afterAll(() => lab.close());

const PET = 'resource "random_pet" "name" {}\n';
const RANDOM = { random: '3.6.3' };
const toRandom39 = (production: string[] = [], rest = {}) => upgrade('random', '~> 3.9', 'dev', production, rest);
const surveys = async (id: string, stack = 'dev') =>
  (await lab.tfwave.logs(id, stack)).split('== baseline plan').length - 1;

test.each<[string, object, (estate, id: string) => Promise<unknown>]>([
  ['the plan is too old', { max_plan_age: '1ms' }, async () => {}],
  ['the working copy is lost', {}, (_, id) => rm(join(lab.home, 'work', id), { recursive: true })],
  ['a file outside the roots is committed', {}, (estate) => estate.commit({ 'README.md': 'Hello\n' })],
  ['a stray file appears in the root', {}, (estate) => estate.write({ 'dev/notes.txt': 'Hello\n' })],
  [
    'the state gets a new serial',
    {},
    (estate) => estate.write({ 'dev/terraform.tfstate': estate.state('dev').replace(/"serial": \d+/, '"serial": 50') }),
  ],
])('when %s, the stack is surveyed again and the approval holds', async (_, rest, disturb) => {
  const estate = await lab.estate(RANDOM, { dev: PET });
  await estate.commit({ 'dev/pending.tf': effect('pending') });
  const campaign = await lab.start(estate, toRandom39([], rest));
  await disturb(estate, campaign.id);
  expect((await campaign.approve()).waitingFor).toBe('merge');
  expect(await surveys(campaign.id)).toBe(2);
  expect(estate.effects()).toEqual(['pending']);
});

test("a colleague's deploy reopens the gate with what changed, and is never undone", async () => {
  const estate = await lab.estate(RANDOM, { dev: PET });
  const campaign = await lab.start(estate, toRandom39());
  const { digest } = campaign.gate;
  await estate.commit({ 'dev/colleague.tf': effect('deployed') });
  await estate.apply('dev');
  await estate.commit({ 'dev/later.tf': effect('unapplied') });

  await campaign.approve();
  expect(campaign.gate.digest).not.toBe(digest);
  expect(campaign.gate.changed).toEqual([
    {
      stack: 'dev',
      what: ['newly planned: create terraform_data.unapplied', 'changed inputs: dev/colleague.tf, dev/later.tf'],
    },
  ]);
  expect(await campaign.attempt('approve', { digest })).toMatchObject({ outcome: 'refused' });
  expect(estate.effects()).toEqual(['deployed']);

  // A new member reopens the cause that was explained.
  await campaign.explainAll();
  await estate.commit({ 'dev/latest.tf': effect('another') });
  await campaign.decide('approve', { digest: campaign.gate.digest });
  expect(campaign.gate.unexplained).toHaveLength(1);

  expect((await campaign.finish()).state).toBe('completed');
  expect(estate.effects().sort()).toEqual(['another', 'deployed', 'unapplied']);
  expect(await estate.plansClean('dev')).toBe(true);
});

test('a value that differs on every plan does not keep the gate open', async () => {
  const noisy = `${PET}resource "terraform_data" "stamp" {\n  input = sha256(plantimestamp())\n}\n`;
  const estate = await lab.estate(RANDOM, { dev: noisy });
  const campaign = await lab.start(estate, toRandom39([], { max_plan_age: '1ms' }));
  // If both plans fell in one second, it takes one more survey to see that the value moves.
  for (let gates = 0; gates < 2 && campaign.status.gate; gates++) await campaign.approve();
  expect(campaign.status.waitingFor).toBe('merge');
  expect(campaign.each('verdict')).toEqual({ dev: 'clean' });
});

test("a downstream stack's gate shows what the upstream apply did to it", async () => {
  const reader = `${PET}
data "terraform_remote_state" "dev" {
  backend = "local"
  config  = { path = "../dev/terraform.tfstate" }
}
resource "terraform_data" "copy" {
  input = data.terraform_remote_state.dev.outputs.zone
}`;
  const source = (zone: string) =>
    `${PET}resource "terraform_data" "copy" {}\noutput "zone" {\n  value = "${zone}"\n}\n`;
  const estate = await lab.estate(RANDOM, { dev: source('east'), prod: reader });
  await estate.commit({ 'dev/main.tf': source('west') });
  const campaign = await lab.start(estate, toRandom39(['prod']));
  expect((await lab.tfwave.show(campaign.id, 'prod')).survey?.comparison?.changes).toEqual([]);

  await campaign.passWave();
  expect(campaign.gate).toMatchObject({ wave: 'production', unexplained: [expect.any(String)] });
  expect((await campaign.finish()).state).toBe('completed');
  expect(await estate.plansClean('prod')).toBe(true);
});

test('an early merge is noticed, and the baseline stays the old provider', async () => {
  const estate = await lab.estate(RANDOM, { dev: PET });
  const campaign = await lab.start(estate, toRandom39());
  await estate.write({ 'dev/versions.tf': versions({ random: '~> 3.9' }) });
  await estate.terraform('dev', ['init', '-upgrade']);
  await estate.commit({ 'README.md': 'Upgraded\n' });

  expect(await campaign.approve()).toMatchObject({
    state: 'completed',
    notices: [expect.stringContaining('merged before')],
  });
  expect((await lab.tfwave.show(campaign.id, 'dev')).survey?.from).toBe('3.6.3');
});

test('two campaigns cannot hold one stack, and abort lets go of it', async () => {
  const estate = await lab.estate(RANDOM, { dev: PET });
  const first = await lab.start(estate, toRandom39());
  await expect(lab.start(estate, toRandom39())).rejects.toMatchObject({
    code: 'stack-held',
    message: expect.stringContaining(first.id),
  });
  await first.approve();
  expect(await first.decide('abort')).toMatchObject({ state: 'aborted', appliedUnmerged: ['dev'] });
  expect((await lab.start(estate, toRandom39())).status.waitingFor).toBe('approval');
});

test('a pause lets the running apply finish and starts no more', async () => {
  const estate = await lab.estate(RANDOM, { a: PET, b: PET });
  const held = 'touch @OUTSIDE@/started; until test -f @OUTSIDE@/go; do sleep 0.1; done';
  await estate.commit({ 'a/pending.tf': effect('a', held), 'b/pending.tf': effect('b') });
  const campaign = await lab.start(
    estate,
    upgrade('random', '3.9.0', ['a', 'b'], [], { waves: [{ name: 'canary', parallel: 1 }] }),
  );
  await campaign.sendApproval();
  await until('the apply runs', async () => (await readdir(estate.outside('.'))).includes('started'));

  await campaign.send('pause');
  expect(await lab.tfwave.status(campaign.id)).toMatchObject({
    state: 'running',
    stacks: [{ state: 'applying', held: true }, { held: false }],
  });
  expect(await lab.tfwave.logs(campaign.id, 'a')).toContain('terraform_data.a: Creating');
  await writeFile(estate.outside('go'), '');
  expect((await campaign.wait()).waitingFor).toBe('operator');
  expect(estate.effects()).toEqual(['a']);

  expect((await campaign.decide('resume')).waitingFor).toBe('merge');
  expect(estate.effects()).toEqual(['a', 'b']);
});

test('a soak repeats the checks, and starts afresh after one fails', async () => {
  const check = '#!/bin/sh\necho ran >> @OUTSIDE@/checks\ntest "$(wc -l < @OUTSIDE@/checks)" -ne 2\n';
  const estate = await lab.estate(RANDOM, { dev: PET }, { 'check.sh': check });
  const rest = {
    checks: [{ name: 'smoke', run: ['./check.sh'] }],
    waves: [{ name: 'canary', soak: '3s', check_every: '500ms' }],
  };
  const campaign = await lab.start(estate, toRandom39([], rest));
  expect((await campaign.passWave()).reason).toContain('smoke failed');
  expect((await campaign.decide('resume')).state).toBe('completed');
  expect(estate.effects('checks').length).toBeGreaterThanOrEqual(4);
});

test('a freeze holds an approved wave, and silence brings only a reminder', async () => {
  const estate = await lab.estate(RANDOM, { dev: PET });
  await estate.commit({ 'dev/pending.tf': effect('pending') });
  const freezes = [{ from: '2020-01-01', to: '2999-01-01', zone: 'Asia/Tokyo', reason: 'Audit' }];
  const rest = {
    freezes,
    approvals: { remind_after: '200ms' },
    rollback: { owner: 'ops@example.com', deadline: '1h' },
  };
  const campaign = await lab.start(estate, toRandom39([], rest));
  await until('the gate is overdue', async () => (await campaign.wait()).wait?.overdue);
  expect(campaign.status.waitingFor).toBe('approval');

  await campaign.sendApproval();
  const { delay } = await until('it is held', async () => {
    const status = await lab.tfwave.status(campaign.id);
    return status.delay && status;
  });
  expect(delay).toMatchObject({ reason: expect.stringContaining('Audit'), until: expect.stringMatching(/^299[89]/) });
  await campaign.decide('pause');
  expect(estate.effects()).toEqual([]);

  const thawed = await campaign.contractFile(
    toRandom39([], { rollback: { owner: 'ops@example.com', deadline: '200ms' } }),
  );
  expect(await lab.tfwave.amend(campaign.id, thawed)).toMatchObject({ outcome: 'accepted' });
  await campaign.wait();
  await campaign.approve();
  expect(estate.effects()).toEqual(['pending']);
  await campaign.decide('pause');
  await until('the deadline has passed', async () =>
    (await lab.tfwave.journal(campaign.id)).at(-1)?.message.includes('ops@example.com must'),
  );
});
