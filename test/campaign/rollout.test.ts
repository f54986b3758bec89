import { writeFile } from 'node:fs/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { effect, versions } from '../support/estate.js';
import { Lab, until, upgrade } from '../support/lab.js';

let lab: Lab;
beforeAll(async () => {
  lab = await Lab.open({ providers: { random: ['3.6.3', '3.9.0'], null: ['3.1.0', '3.3.0'] } });
}, 600_000);
afterAll(() => lab.close());

const PET = 'resource "random_pet" "name" {}\n';
const RANDOM = { random: '3.6.3' };
const toRandom39 = (production: string[] = [], rest = {}) => upgrade('random', '~> 3.9', 'dev', production, rest);

test('three stacks go through canary and production, and only the one provider moves', async () => {
  const roots = ['dev', 'prod-eu', 'prod-us'];
  const main = `${PET}resource "null_resource" "other" {}\n`;
  const estate = await lab.estate({ ...RANDOM, null: '3.1.0' }, Object.fromEntries(roots.map((root) => [root, main])));
  const loose = versions({ ...RANDOM, null: '>= 3.0' }).replaceAll('\n', '\r\n');
  await estate.commit(Object.fromEntries(roots.map((root) => [`${root}/versions.tf`, loose])));
  const states = roots.map((root) => estate.state(root));

  const campaign = await lab.start(estate, toRandom39(['prod-*']));
  expect(roots.map((root) => estate.state(root))).toEqual(states);
  expect(campaign.gate).toMatchObject({ wave: 'canary', unexplained: [] });
  expect(campaign.each('verdict')).toEqual({ dev: 'clean', 'prod-eu': 'clean', 'prod-us': 'clean' });
  expect(campaign.each('returnPath')).toEqual({ dev: 'open', 'prod-eu': 'open', 'prod-us': 'open' });

  expect(await campaign.approve()).toMatchObject({
    waitingFor: 'merge',
    branch: `tfwave/${campaign.id}/canary`,
    appliedUnmerged: ['dev'],
  });
  expect(await estate.git('diff', '--name-only', 'main', campaign.status.branch!)).toBe(
    'dev/.terraform.lock.hcl\ndev/versions.tf',
  );
  expect(await estate.git('status', '--porcelain')).toBe('?? campaign.yaml');
  expect((await campaign.merge()).gate).toMatchObject({ wave: 'production' });

  // A squash, which the campaign notices with no resume.
  await campaign.approve();
  await estate.git('merge', '--squash', campaign.status.branch!);
  await estate.commit();
  await until('it completes', async () => (await campaign.wait()).state === 'completed');

  for (const root of roots) {
    expect([estate.locked(root, 'random'), estate.locked(root, 'null')]).toEqual(['3.9.0', '3.1.0']);
    expect(estate.read(`${root}/versions.tf`)).toBe(loose.replace('"3.6.3"', '"~> 3.9"'));
    expect(await estate.plansClean(root)).toBe(true);
  }
  expect(estate.state('prod-eu')).toBe(states[1]);
  expect((await lab.tfwave.show(campaign.id, 'dev')).applies).toMatchObject([{ outcome: 'applied' }]);
  expect((await lab.tfwave.show(campaign.id, 'prod-eu')).applies).toEqual([]);
});

test('nothing is applied without approval, with a wrong digest, or with an unexplained cause', async () => {
  const estate = await lab.estate(RANDOM, { dev: PET });
  await estate.commit({ 'dev/pending.tf': effect('pending') });
  const campaign = await lab.start(estate, toRandom39());
  const { digest, unexplained } = campaign.gate;
  expect(await campaign.causes()).toMatchObject([{ id: unexplained[0], origin: 'drift' }]);

  expect(await campaign.attempt('approve', { digest })).toMatchObject({
    outcome: 'refused',
    message: expect.stringContaining('unexplained'),
  });
  await campaign.explainAll();
  expect(await campaign.attempt('approve', { digest: '0'.repeat(20) })).toMatchObject({ outcome: 'refused' });
  await campaign.decide('withdraw', { causes: unexplained });
  expect(await campaign.attempt('approve', { digest })).toMatchObject({ outcome: 'refused' });
  await campaign.decide('resume');
  expect(await campaign.decide('reject', { reason: 'Not today' })).toMatchObject({
    waitingFor: 'operator',
    reason: expect.stringContaining('Not today'),
  });
  expect(await campaign.attempt('approve', { digest })).toMatchObject({ outcome: 'refused' });
  expect(estate.effects()).toEqual([]);

  expect((await campaign.decide('resume')).gate).toMatchObject({ digest });
  expect((await campaign.finish()).state).toBe('completed');
  expect(estate.effects()).toEqual(['pending']);
  const decisions = (await lab.tfwave.journal(campaign.id)).filter(
    (entry) => entry.type === 'decision' && entry.kind === 'approve',
  );
  expect(decisions.map((entry) => entry['accepted'])).toEqual([false, false, false, false, true]);
  expect(decisions.at(-1)).toMatchObject({ by: 'ops@example.com', digest });
});

test('a failed or inconclusive check keeps production untouched until it passes', async () => {
  const check = '#!/bin/sh\necho "checking $TFWAVE_STACK"\nexit "$(cat @OUTSIDE@/exit)"\n';
  const estate = await lab.estate(RANDOM, { dev: PET, prod: PET }, { 'checks/smoke.sh': check });
  await estate.commit({ 'prod/pending.tf': effect('production') });
  await writeFile(estate.outside('exit'), '1');
  const campaign = await lab.start(
    estate,
    toRandom39(['prod'], { checks: [{ name: 'smoke', run: ['./checks/smoke.sh'] }] }),
  );

  expect(await campaign.approve()).toMatchObject({
    waitingFor: 'operator',
    reason: expect.stringContaining('smoke failed'),
  });
  expect(campaign.each('state')).toEqual({ dev: 'check-failed', prod: 'surveyed' });
  expect(await lab.tfwave.logs(campaign.id, 'dev')).toContain('checking dev');
  await writeFile(estate.outside('exit'), '7');
  expect((await campaign.decide('resume')).reason).toContain('inconclusive');
  expect(await estate.git('branch', '--list', 'tfwave/*')).toBe('');
  expect(estate.effects()).toEqual([]);

  await writeFile(estate.outside('exit'), '0');
  await campaign.decide('resume');
  expect((await campaign.finish()).state).toBe('completed');
  expect(estate.effects()).toEqual(['production']);
});
