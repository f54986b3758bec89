import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Estate, effect, versions } from '../support/estate.js';
import { Lab, upgrade } from '../support/lab.js';

let lab: Lab;
beforeAll(async () => {
  const providers = { random: ['3.1.0', '3.6.3', '3.9.0'], null: ['3.1.0', '3.3.0'], tls: ['3.1.0', '4.0.4'] };
  lab = await Lab.open({ providers, tools: ['conftest'] });
  // Only the worker inherits this, and it must not let it through.
  await lab.cli(['up', '--detach'], { env: { TF_CLI_ARGS_plan: '-destroy' } });
}, 600_000);
afterAll(() => lab.close());

const PET = 'resource "random_pet" "name" {}\n';
const RANDOM = { random: '3.6.3' };
const toRandom39 = (production: string[] = [], rest = {}) => upgrade('random', '~> 3.9', 'dev', production, rest);

test('a copy has the ignored files and shared modules that the root reads, and no uncommitted code', async () => {
  const main = `
variable "size" { default = 1 }
module "pets" {
  source = "../modules/pets"
  size   = var.size
}
resource "terraform_data" "inputs" {
  input = [filesha256("../out/app.zip"), fileexists("\${dirname(abspath(path.root))}/docs/flag")]
}`;
  const files = {
    'modules/pets/main.tf': 'variable "size" {}\nresource "random_pet" "pet" {\n  count = var.size\n}\n',
    'modules/pets/versions.tf': versions({ random: '~> 3.6.0' }),
    'dev/sizes.auto.tfvars': 'size = 3\n',
    'out/app.zip': 'built',
    'docs/flag': '',
  };
  const estate = await lab.estate(RANDOM, { dev: main, prod: main, other: main }, files);
  await estate.write({ 'dev/draft.tf': effect('draft') });
  const campaign = await lab.start(estate, toRandom39(['prod']));
  expect(await campaign.causes()).toEqual([]);
  expect(campaign.status.campaign?.leftOut).toEqual(['other']);
  await rm(join(estate.path, 'dev/draft.tf'));

  await campaign.passWave();
  // The module is widened, so the roots that are still on the old version go on working, and keep their approval.
  expect(await estate.plansClean('other')).toBe(true);
  expect((await campaign.approve()).waitingFor).toBe('merge');
  expect((await campaign.merge()).state).toBe('completed');
  expect([estate.locked('prod', 'random'), estate.locked('other', 'random')]).toEqual(['3.9.0', '3.6.3']);
});

test('a stack that fails its survey holds only its own wave, until it is mended or skipped', async () => {
  const estate = await lab.estate(RANDOM, { dev: PET, 'prod-a': PET, 'prod-b': PET, 'prod-c': PET });
  await estate.commit({ 'prod-a/broken.tf': 'resource "random_pet" "broken" {\n  colour = "red"\n}\n' });
  await rm(join(estate.path, 'prod-b/terraform.tfstate'));
  const campaign = await lab.start(estate, toRandom39(['prod-*']));
  expect(campaign.each('verdict')).toEqual({ dev: 'clean', 'prod-a': 'block', 'prod-b': 'block', 'prod-c': 'clean' });
  expect(campaign.each('problem')).toMatchObject({
    'prod-a': expect.stringContaining('broken.tf:2'),
    'prod-b': expect.stringContaining('no state'),
  });

  expect((await campaign.passWave()).waitingFor).toBe('operator');
  const { unexplained: causes, digest } = campaign.gate;
  expect(await campaign.attempt('explain', { causes, reason: 'Fine', allowBlocked: true })).toMatchObject({
    outcome: 'refused',
  });
  expect(await campaign.attempt('approve', { digest })).toMatchObject({ outcome: 'refused' });
  expect(existsSync(join(estate.path, 'prod-b/terraform.tfstate'))).toBe(false);

  await campaign.decide('skip', { stack: 'prod-b', reason: 'Retired' });
  await estate.commit({ 'prod-a/broken.tf': '' });
  await campaign.decide('resume');
  expect((await campaign.finish()).state).toBe('completed');
  expect(['prod-a', 'prod-b', 'prod-c'].map((root) => estate.locked(root, 'random'))).toEqual([
    '3.9.0',
    '3.6.3',
    '3.9.0',
  ]);
});

test('fixes come in on the candidate side, and an amendment surveys only what they touch', async () => {
  const key = 'resource "tls_private_key" "key" {\n  algorithm = "ECDSA"\n}\n';
  const request = (algorithm: string) => `${key}resource "tls_cert_request" "request" {
  ${algorithm}
  private_key_pem = tls_private_key.key.private_key_pem
  subject { common_name = "example.com" }
}\n`;
  const estate = await lab.estate({ tls: '3.1.0' }, { dev: request('key_algorithm = "ECDSA"'), prod: key });
  const campaign = await lab.start(estate, upgrade('tls', '~> 4.0.4', 'dev', ['prod']), { surveyOnly: true });
  expect(campaign.status).toMatchObject({
    waitingFor: 'operator',
    stacks: [{ state: 'survey-failed' }, { state: 'surveyed' }],
  });
  const surveyedAt = async () => (await lab.tfwave.show(campaign.id, 'prod')).survey?.at;
  const first = await surveyedAt();

  await estate.git('switch', '--create', 'fixes');
  await estate.commit({ 'dev/main.tf': request('') });
  await estate.git('switch', 'main');
  const file = await campaign.contractFile(upgrade('tls', '~> 4.0.4', 'dev', ['prod'], { change: { fixes: 'fixes' } }));
  expect(await lab.tfwave.amend(campaign.id, file)).toMatchObject({ outcome: 'accepted' });
  await campaign.wait();
  expect(campaign.each('state')).toEqual({ dev: 'surveyed', prod: 'surveyed' });
  expect(await surveyedAt()).toBe(first);

  await campaign.passWave();
  expect(estate.read('dev/main.tf')).toBe(request(''));
  expect(await estate.plansClean('dev')).toBe(true);
});

test('a stack is blocked if another provider would move', async () => {
  const estate = await lab.estate(RANDOM, { dev: PET });
  await estate.git('switch', '--create', 'fixes');
  await estate.commit({ 'dev/extra.tf': 'resource "null_resource" "extra" {}\n' });
  await estate.git('switch', 'main');
  const campaign = await lab.start(estate, toRandom39([], { change: { fixes: 'fixes' } }));
  expect(campaign.status.stacks).toMatchObject([
    { verdict: 'block', problem: expect.stringContaining('hashicorp/null') },
  ]);
});

test('workspaces of one root land together, and a mistyped one is never created', async () => {
  const main = `variable "size" {}\nresource "random_password" "key" {\n  length = var.size\n}\n`;
  const files = {
    'app/main.tf': main,
    'app/versions.tf': versions({ random: '3.1.0' }),
    'app/dev.tfvars': 'size = 8\n',
    'app/prod.tfvars': 'size = 9\n',
  };
  const estate = await Estate.create(lab.folder, lab.env, files, 'tofu');
  await estate.terraform('app', ['init']);
  for (const name of ['dev', 'prod'])
    await estate.terraform('app', ['apply', '-auto-approve', `-var-file=${name}.tfvars`], { TF_WORKSPACE: name });
  await estate.commit();
  const stack = (name: string, workspace = name) => ({ name, root: 'app', workspace, var_files: [`${name}.tfvars`] });
  const contract = (workspace: string) =>
    upgrade('random', '3.6.3', 'dev', ['prod'], { engine: 'tofu', stacks: [stack('dev'), stack('prod', workspace)] });
  const campaign = await lab.start(estate, contract('prdo'));
  expect(campaign.each('returnPath')).toEqual({ dev: 'restore', prod: null });
  expect(existsSync(join(estate.path, 'app/terraform.tfstate.d/prdo'))).toBe(false);

  expect((await campaign.approve()).gate).toMatchObject({ wave: 'production' });
  await lab.tfwave.amend(campaign.id, await campaign.contractFile(contract('prod')));
  await campaign.wait();
  expect((await campaign.approve()).appliedUnmerged).toEqual(['dev', 'prod']);
  expect((await campaign.merge()).state).toBe('completed');
  expect(await estate.plansClean('app', ['-var-file=prod.tfvars'], { TF_WORKSPACE: 'prod' })).toBe(true);
});

test('a Rego policy blocks a plan', async () => {
  const policy =
    'package main\n\ndeny contains message if {\n  some change in input.resource_changes\n  message := sprintf("no %s here", [change.type])\n}\n';
  const estate = await lab.estate(RANDOM, { dev: PET }, { 'policy/pets.rego': policy });
  const campaign = await lab.start(estate, toRandom39([], { policies: ['policy'] }));
  expect(await campaign.causes()).toMatchObject([
    { needs: 'allow-blocked', summary: expect.stringContaining('no random_pet here') },
  ]);
});
