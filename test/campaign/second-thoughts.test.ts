import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { connect } from '../../worker/connection.js';
import { holderOf } from '../../worker/process-lock.js';
import { readSettings } from '../../worker/settings.js';
import { Estate, effect, versions } from '../support/estate.js';
import { Lab, upgrade } from '../support/lab.js';

let lab: Lab;
beforeAll(async () => {
  lab = await Lab.open({ providers: { random: ['3.5.1', '3.6.3', '3.9.0'], local: ['2.1.0'] } });
}, 600_000);
afterAll(() => lab.close());

const PET = 'resource "random_pet" "name" {}\n';
const RANDOM = { random: '3.5.1' };
const contract = (production: string[] = [], rest = {}) => upgrade('random', '3.6.3', 'dev', production, rest);
const reason = 'It broke the login page';

async function branchOf(estate: Estate, name: string, files: Record<string, string>) {
  await estate.git('switch', '--create', name);
  await estate.commit(files);
  await estate.git('switch', 'main');
}

test("amended fixes hold no colleague's commit, a shared one stays while it is read, and an aborted rollback goes on", async () => {
  const main = `${PET}module "shared" {\n  source = "../shared"\n}\n`;
  const estate = await lab.estate(RANDOM, { dev: main, prod: main }, { 'shared/main.tf': '' });
  await branchOf(estate, 'first', { 'shared/main.tf': '# fixed\n' });
  const start = await estate.git('rev-parse', 'HEAD');
  const campaign = await lab.start(estate, contract(['prod'], { change: { fixes: 'first' } }));
  expect(await campaign.causes()).toMatchObject([{ summary: expect.stringContaining('shared/main.tf') }]);
  await campaign.passWave();

  await estate.commit({ 'prod/colleague.tf': effect('colleague') });
  await estate.apply('prod');
  await branchOf(estate, 'second', { 'prod/fix.tf': '# fixed too\n' });
  await lab.tfwave.amend(campaign.id, await campaign.contractFile(contract(['prod'], { change: { fixes: 'second' } })));
  await campaign.wait();
  expect((await campaign.finish()).state).toBe('completed');

  await campaign.decide('rollback', { reason, wave: 'production' });
  expect((await campaign.decide('abort')).state).toBe('aborted');
  await campaign.decide('rollback', { reason, wave: 'production' });
  await campaign.finish();
  expect(await estate.git('diff', '--name-only', start, '--', 'prod', 'shared')).toBe(
    'prod/colleague.tf\nshared/main.tf',
  );
  await campaign.decide('rollback', { reason });
  expect((await campaign.finish()).state).toBe('rolled-back');
  expect(await estate.git('diff', '--name-only', start)).toBe('prod/colleague.tf');
}, 240_000);

test("a rollback leaves a colleague's later upgrade alone, and does not take broken code for a lock-out", async () => {
  const estate = await lab.estate(RANDOM, { dev: PET, prod: PET });
  const campaign = await lab.start(estate, contract(['prod']));
  await campaign.approve();
  await estate.write({ 'prod/versions.tf': versions({ random: '3.9.0' }) });
  await estate.terraform('prod', ['init', '-upgrade']);
  await estate.commit({ 'dev/broken.tf': 'resource "random_pet" "broken" {\n  colour = "red"\n}\n' });

  expect((await campaign.decide('rollback', { reason })).reason).toContain('broken.tf:2');
  expect(campaign.each('state')).toEqual({ dev: 'survey-failed', prod: 'rolled-back' });
  await estate.commit({ 'dev/broken.tf': '' });
  expect((await campaign.decide('resume')).state).toBe('rolled-back');
  expect(estate.locked('prod', 'random')).toBe('3.9.0');
});

test('an abort that is queued behind the approval keeps the apply from starting', async () => {
  const estate = await lab.estate(RANDOM, { dev: PET });
  await estate.commit({ 'dev/pending.tf': effect('pending') });
  const campaign = await lab.start(estate, contract());
  await campaign.explainAll();
  const { client, close } = await connect(readSettings(lab.env));
  const { pid } = (await holderOf(lab.home, 'up'))!;
  process.kill(pid, 'SIGSTOP');
  try {
    const handle = client.workflow.getHandle(campaign.id);
    await handle.signal('approve', { requestId: 'yes', by: 'ops@example.com', digest: campaign.gate.digest });
    await handle.signal('abort', { requestId: 'no', by: 'ops@example.com' });
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  await client.workflow.getHandle(campaign.id).result().finally(close);
  expect(await campaign.wait()).toMatchObject({ state: 'aborted', appliedUnmerged: [] });
  expect(estate.effects()).toEqual([]);
});

test('skipping the canary drops its branch and leaves production uncovered, and a skipped stack can come back', async () => {
  const estate = await lab.estate(RANDOM, { dev: PET, prod: PET }, { 'prod/smoke.sh': '#!/bin/sh\n' });
  const campaign = await lab.start(
    estate,
    contract(['prod'], { checks: [{ name: 'smoke', run: ['./prod/smoke.sh'] }] }),
  );
  await campaign.decide('skip', { stack: 'prod', reason });
  expect((await campaign.approve()).waitingFor).toBe('merge');
  await campaign.decide('resolve', { stack: 'prod', outcome: 'replan' });

  const moved = await campaign.contractFile(contract(['prod'], { stacks: [{ name: 'dev', workspace: 'other' }] }));
  expect((await lab.tfwave.amend(campaign.id, moved)).message).toContain('workspace and backend');
  await campaign.decide('skip', { stack: 'dev', reason });
  expect(await estate.git('branch', '--list', 'tfwave/*')).toBe('');
  expect(campaign.gate).toMatchObject({ wave: 'production', coverage: { uncovered: { types: ['random_pet'] } } });
});

test("a plan that would store the working copy's path says so, as drift", async () => {
  const estate = await lab.estate(RANDOM, {
    dev: `${PET}resource "terraform_data" "where" {\n  input = abspath(path.module)\n}\n`,
  });
  const campaign = await lab.start(estate, contract());
  expect(campaign.each('verdict')).toEqual({ dev: 'clean' });
  expect((await campaign.causes())[0]).toMatchObject({
    origin: 'drift',
    needs: 'allow-blocked',
    summary: expect.stringContaining('working copy'),
  });
});

test("a branch in the way is named at the start, not after the canary's apply", async () => {
  const estate = await lab.estate(RANDOM, { dev: PET });
  await estate.git('branch', 'tfwave');
  await expect(lab.start(estate, contract())).rejects.toMatchObject({ code: 'branch-exists' });
});

test('files written in the copy are named, a stale branch is not offered, and a terminated campaign is not reopened', async () => {
  const estate = await lab.estate({ ...RANDOM, local: '2.1.0' }, { dev: PET, qa: PET });
  await estate.commit({
    'dev/file.tf': 'resource "local_file" "note" {\n  filename = "note.txt"\n  content  = "hello"\n}\n',
  });
  const campaign = await lab.start(estate, upgrade('random', '3.6.3', ['dev', 'qa']));
  expect((await campaign.approve()).notices).toEqual([expect.stringContaining('local_file.note in its working copy')]);

  await estate.git('switch', campaign.status.branch!);
  expect((await campaign.decide('skip', { stack: 'qa', reason })).reason).toContain('also moves qa');

  const { client, close } = await connect(readSettings(lab.env));
  await client.workflow.getHandle(campaign.id).terminate().finally(close);
  expect(await campaign.attempt('rollback', { reason })).toMatchObject({ outcome: 'refused' });
  expect((await lab.tfwave.status(campaign.id)).state).toBe('aborted');
});

test('`held` cannot tell in a CI job that names no server', async () => {
  const { path } = await Estate.create(lab.folder, lab.env, {});
  const held = (CI: string) => lab.cli(['held', path], { env: { CI, TFWAVE_HOME: '', XDG_DATA_HOME: lab.folder } });
  expect([(await held('true')).exitCode, (await held('')).exitCode]).toEqual([1, 0]);
});
