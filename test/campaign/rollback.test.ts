import { readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { effect } from '../support/estate.js';
import { Lab, upgrade } from '../support/lab.js';

let lab: Lab;
beforeAll(async () => {
  lab = await Lab.open({
    providers: { random: ['3.1.0', '3.4.2', '3.6.3', '3.9.0'], archive: ['2.2.0', '2.8.0'], local: ['1.3.0', '1.4.0'] },
  });
}, 600_000);
afterAll(() => lab.close());

const PASSWORD = 'resource "random_password" "admin" {\n  length = 16\n}\n';
const PET = 'resource "random_pet" "name" {}\n';
const reason = 'It broke the login page';

// The new archive provider reads the exclude as a glob, so the hash that the resource holds changes.
const BUNDLE = `
data "archive_file" "code" {
  type        = "zip"
  source_dir  = "src"
  output_path = "out/code.zip"
  excludes    = ["*.md"]
}
resource "terraform_data" "deploy" {
  input = data.archive_file.code.output_base64sha256
}
`;
const sources = (root: string) => ({ [`${root}/src/app.py`]: 'print(1)\n', [`${root}/src/NOTES.md`]: 'notes\n' });

test('before any apply, it reproduces the baseline and changes nothing', async () => {
  const estate = await lab.estate({ random: '3.1.0' }, { dev: PASSWORD, prod: PASSWORD });
  const state = estate.state('dev');
  const campaign = await lab.start(estate, upgrade('random', '3.6.3', 'dev', ['prod']));
  expect(await lab.tfwave.previewRollback(campaign.id)).toMatchObject([
    { stack: 'prod', wayBack: 'baseline' },
    { stack: 'dev' },
  ]);
  expect((await campaign.wait()).waitingFor).toBe('approval');

  expect((await campaign.decide('rollback', { reason })).state).toBe('rolled-back');
  expect(campaign.each('state')).toEqual({ dev: 'rolled-back', prod: 'rolled-back' });
  expect(await lab.tfwave.logs(campaign.id, 'dev')).toContain('== inverse plan');
  expect(estate.state('dev')).toBe(state);
});

test('with an open return path, an inverse plan passes a gate and the waiting branch is dropped', async () => {
  const estate = await lab.estate({ archive: '2.2.0' }, { dev: BUNDLE }, sources('dev'));
  const allowed = [{ type: 'terraform_data', reason: 'Notes leave the zip' }];
  const campaign = await lab.start(estate, upgrade('archive', '2.8.0', 'dev', [], { allowed }));
  expect(campaign.gate.unexplained).toEqual([]);
  await campaign.approve();
  const upgraded = estate.state('dev');

  expect((await campaign.decide('rollback', { reason })).gate).toMatchObject({ wave: 'rollback', required: 1 });
  // The contract allowed the upgrade's change, not its inverse.
  expect(campaign.gate.unexplained).toHaveLength(1);
  expect(estate.state('dev')).toBe(upgraded);
  expect(await campaign.approve()).toMatchObject({ state: 'rolled-back', appliedUnmerged: [] });
  expect(await estate.git('branch', '--list', 'tfwave/*')).toBe('');
  expect(await estate.plansClean('dev')).toBe(true);
});

test("a completed campaign is rolled back through a revert branch that keeps a colleague's work", async () => {
  const estate = await lab.estate(
    { archive: '2.2.0' },
    { dev: BUNDLE, prod: BUNDLE },
    { ...sources('dev'), ...sources('prod') },
  );
  const before = await estate.git('rev-parse', 'HEAD');
  const campaign = await lab.start(estate, upgrade('archive', '~> 2.8', 'dev', ['prod']));
  expect((await campaign.finish()).state).toBe('completed');
  await estate.commit({ 'prod/colleague.tf': effect('colleague') });
  await estate.apply('prod');

  await campaign.decide('rollback', { reason, wave: 'production' });
  expect(await campaign.approve()).toMatchObject({ waitingFor: 'merge', branch: `tfwave/${campaign.id}/revert` });
  expect(campaign.each('held')).toEqual({ dev: false, prod: true });
  expect((await campaign.merge()).state).toBe('completed');
  expect(campaign.each('state')).toEqual({ dev: 'merged', prod: 'rolled-back' });

  await campaign.decide('rollback', { reason });
  expect((await campaign.finish()).state).toBe('rolled-back');
  expect(await estate.git('diff', '--name-only', before)).toBe('prod/colleague.tf');
  expect([await estate.plansClean('dev'), await estate.plansClean('prod')]).toEqual([true, true]);
  expect(estate.effects()).toEqual(['colleague']);
});

test('with the return path `restore`, the backup goes back behind a gate', async () => {
  const estate = await lab.estate({ random: '3.1.0' }, { dev: PASSWORD, prod: PET });
  const original = JSON.parse(estate.state('dev'));
  const campaign = await lab.start(estate, upgrade('random', '3.6.3', 'dev', ['prod']));
  expect(campaign.status.stacks[0]).toMatchObject({ verdict: 'review', returnPath: 'restore' });
  await campaign.approve();
  expect(await estate.plansClean('dev')).toBe(false);
  expect(await lab.tfwave.previewRollback(campaign.id, { stack: 'dev' })).toMatchObject([
    { wayBack: 'restore', remoteChanges: [] },
  ]);

  expect((await campaign.decide('rollback', { reason, stack: 'dev' })).turnedBack).toMatchObject([
    { stack: 'dev', wayBack: 'restore' },
  ]);
  expect(await campaign.approve()).toMatchObject({
    waitingFor: 'operator',
    reason: expect.stringContaining('rollback is done'),
  });
  const restored = JSON.parse(estate.state('dev'));
  expect(restored.resources[0].instances[0]).toMatchObject({
    schema_version: 0,
    attributes: original.resources[0].instances[0].attributes,
  });
  expect(restored.serial).toBeGreaterThan(original.serial + 1);
  expect(await estate.plansClean('dev')).toBe(true);

  // With the canary gone, the next wave takes its place and runs every step.
  await campaign.decide('resume');
  expect((await campaign.finish()).state).toBe('completed');
  expect((await lab.tfwave.show(campaign.id, 'prod')).applies).toHaveLength(1);
});

test('a restore is refused once someone else has written the state, even after its approval was asked', async () => {
  const estate = await lab.estate({ random: '3.1.0' }, { dev: PASSWORD });
  const campaign = await lab.start(estate, upgrade('random', '3.6.3', 'dev'));
  await campaign.passWave();
  await campaign.decide('rollback', { reason });
  await estate.commit({ 'dev/colleague.tf': effect('colleague') });
  await estate.apply('dev');
  const theirs = estate.state('dev');

  expect(await campaign.approve()).toMatchObject({
    waitingFor: 'operator',
    reason: expect.stringContaining('no longer what the campaign wrote'),
  });
  expect(estate.state('dev')).toBe(theirs);
});

test('with no way back it names the resources, and closes when a person records what remains', async () => {
  const estate = await lab.estate({ random: '3.1.0' }, { dev: PASSWORD });
  const campaign = await lab.start(estate, upgrade('random', '3.4.2', 'dev'));
  expect(campaign.status.stacks[0]).toMatchObject({ verdict: 'block', returnPath: 'none' });
  expect(await campaign.attempt('explain', { causes: campaign.gate.unexplained, reason })).toMatchObject({
    outcome: 'refused',
  });
  await campaign.approve();
  const upgraded = estate.state('dev');

  const { reason: why } = await campaign.decide('rollback', { reason });
  expect(why).toMatch(/no way back[^]*random_password\.admin/);
  expect(campaign.each('state')).toEqual({ dev: 'no-way-back' });
  const backup = /upgrade is (\S+)\./.exec(why!)![1];
  expect(JSON.parse(await readFile(backup, 'utf8')).resources[0].instances[0].schema_version).toBe(0);
  expect((await stat(backup)).mode & 0o077).toBe(0);

  expect(await campaign.decide('skip', { stack: 'dev', reason: 'It stays' })).toMatchObject({
    state: 'rolled-back',
    appliedUnmerged: ['dev'],
  });
  expect(campaign.each('state')).toEqual({ dev: 'remains' });
  expect(estate.state('dev')).toBe(upgraded);
});

test('a destructive inverse plan is as blocked as any other, and what was replaced is named as lost', async () => {
  const file = 'resource "local_file" "conf" {\n  filename = "@OUTSIDE@/app.conf"\n  content  = "on"\n}\n';
  const estate = await lab.estate({ local: '1.3.0' }, { dev: file });
  const campaign = await lab.start(estate, upgrade('local', '1.4.0', 'dev'));
  await campaign.approve();
  expect(await lab.tfwave.previewRollback(campaign.id)).toMatchObject([{ lost: ['local_file.conf'] }]);

  await writeFile(join(estate.path, 'dev/main.tf'), estate.read('dev/main.tf').replace('"on"', '"off"'));
  await estate.commit();
  await campaign.decide('rollback', { reason });
  expect(await campaign.attempt('explain', { causes: campaign.gate.unexplained, reason })).toMatchObject({
    outcome: 'refused',
    message: expect.stringContaining('--allow-blocked'),
  });
});
