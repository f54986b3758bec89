import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Estate, effect, versions } from '../support/estate.js';
import { Lab, upgrade } from '../support/lab.js';
import { withCliVersion } from '../support/toolchain.js';

let lab: Lab;
let onOldCli: NodeJS.ProcessEnv;
let newCli: string;
beforeAll(async () => {
  lab = await Lab.open({
    providers: { random: ['3.1.0', '3.6.3', '3.9.0'], null: ['3.1.0', '3.3.0'] },
    tools: ['terragrunt'],
  });
  onOldCli = await withCliVersion(lab.env, 'terraform', '1.3.9');
  // The old release is on the worker's PATH, but behind the new one.
  await lab.cli(['up', '--detach'], { env: { PATH: [lab.env.PATH, onOldCli.PATH].join(delimiter) } });
  const estate = await Estate.create(lab.folder, lab.env, {});
  newCli = JSON.parse((await estate.terraform('.', ['version', '-json'])).stdout).terraform_version;
}, 600_000);
afterAll(() => lab.close());

const PET = 'resource "random_pet" "name" {}\n';
const PASSWORD = 'resource "random_password" "admin" {\n  length = 16\n}\n';
const reason = 'It broke the login page';

async function onOldTerraform(roots: Record<string, string>, files: Record<string, string>) {
  const code = Object.entries(roots).map(([root, main]) => [
    `${root}/main.tf`,
    `${versions({ random: '3.6.3' })}${main}`,
  ]);
  const estate = await Estate.create(lab.folder, onOldCli, { ...Object.fromEntries(code), ...files });
  await estate.apply(...Object.keys(roots));
  await estate.commit();
  return estate;
}

test('a root runs on the CLI version that the repository pins', async () => {
  const estate = await onOldTerraform(
    { dev: `${PET}terraform {\n  required_version = "1.3.9"\n}\n` },
    { '.tool-versions': 'nodejs 20\r\nterraform 1.3.9\r\n' },
  );
  await expect(
    lab.start(estate, upgrade('random', '3.9.0', 'dev', [], { change: { terraform_cli: newCli } })),
  ).rejects.toMatchObject({
    message: expect.stringContaining('.tool-versions pins 1.3.9'),
  });
  const campaign = await lab.start(estate, upgrade('random', '3.9.0', 'dev'));
  expect((await campaign.finish()).state).toBe('completed');
  expect(JSON.parse(estate.state('dev')).terraform_version).toBe('1.3.9');
  expect(await estate.plansClean('dev')).toBe(true);
});

test('a CLI upgrade pins root by root, foresees a lock-out of the old CLI, and rolls back', async () => {
  const validated = `${PET}variable "size" {\n  default = 1\n  validation {\n    condition     = var.size > 0\n    error_message = "Too small."\n  }\n}\n`;
  const required = 'terraform {\n  required_version = "~> 1.3.0"\n}\n';
  const estate = await onOldTerraform({ dev: validated + required, prod: PET }, { '.terraform-version': '1.3.9\n' });
  const campaign = await lab.start(estate, {
    change: { candidate_cli: newCli, canary_stack: 'dev', production_stacks: 'prod' },
  });
  expect(campaign.status).toMatchObject({ provider: 'terraform', version: newCli, problems: [] });
  expect(campaign.each('returnPath')).toEqual({ dev: 'restore', prod: 'open' });

  await campaign.passWave();
  expect([estate.read('dev/.terraform-version'), estate.read('.terraform-version')]).toEqual([
    `${newCli}\n`,
    '1.3.9\n',
  ]);
  expect(estate.read('dev/main.tf')).toMatch(/required_version = ">= 1\.3\.0, < /);
  expect(await estate.plansClean('dev').catch(() => false)).toBe(false);

  await campaign.decide('rollback', { reason });
  expect((await campaign.finish()).state).toBe('rolled-back');
  expect(existsSync(join(estate.path, 'dev/.terraform-version'))).toBe(false);
  expect(await estate.plansClean('dev')).toBe(true);
});

test("coupled providers move together, and a Renovate branch does not move a shared module's pin", async () => {
  const main = `module "pets" {\n  source = "../pets"\n}\nresource "null_resource" "other" {}\n`;
  const files = { 'pets/main.tf': PET, 'pets/versions.tf': versions({ random: '3.6.3' }) };
  const estate = await lab.estate({ random: '3.6.3', null: '3.1.0' }, { dev: main, prod: main }, files);
  await estate.git('switch', '--create', 'renovate/random-3.x');
  const bumped = versions({ random: '3.9.0', null: '3.1.0' });
  await estate.write({
    'pets/versions.tf': versions({ random: '3.9.0' }),
    'dev/versions.tf': bumped,
    'prod/versions.tf': bumped,
  });
  for (const root of ['dev', 'prod']) await estate.terraform(root, ['init', '-upgrade']);
  await estate.commit();
  await estate.git('switch', 'main');

  const change = {
    fixes: 'renovate/random-3.x',
    coupled: [{ provider: 'hashicorp/null', candidate_constraint: '~> 3.3' }],
  };
  const campaign = await lab.start(estate, upgrade('random', '~> 3.9', 'dev', ['prod'], { change }));
  expect(await campaign.causes()).toEqual([]);
  await campaign.passWave();
  expect(estate.read('dev/versions.tf')).toBe(versions({ random: '~> 3.9', null: '~> 3.3' }));
  expect([estate.locked('dev', 'null'), estate.locked('prod', 'random')]).toEqual(['3.3.0', '3.6.3']);
  expect(await estate.plansClean('prod')).toBe(true);
  expect((await campaign.finish()).state).toBe('completed');
});

test("OpenTofu's encrypted state and plans are rehearsed, applied and restored, and the state stays encrypted", async () => {
  const encryption = `terraform {
  encryption {
    key_provider "pbkdf2" "key" {
      passphrase = "correct horse battery staple"
      iterations = 200000
    }
    method "aes_gcm" "key" {
      keys = key_provider.pbkdf2.key
    }
    state {
      method   = method.aes_gcm.key
      enforced = true
    }
    plan {
      method = method.aes_gcm.key
    }
  }
}\n`;
  const estate = await lab.estate({ random: '3.1.0' }, { dev: PASSWORD + encryption }, {}, 'tofu');
  const campaign = await lab.start(estate, upgrade('random', '3.6.3', 'dev', [], { engine: 'tofu' }));
  expect(campaign.each('returnPath')).toEqual({ dev: 'restore' });
  await campaign.passWave();
  expect(estate.read('dev/.terraform.lock.hcl')).toContain('registry.opentofu.org/hashicorp/random');

  await campaign.decide('rollback', { reason });
  expect((await campaign.finish()).state).toBe('rolled-back');
  expect(estate.state('dev')).toContain('encrypted_data');
  expect(await estate.plansClean('dev')).toBe(true);
});

test('Terragrunt units go in dependency order, and a plan that would hold mock outputs is never made', async () => {
  const unit = (rest = '') =>
    `include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\nterraform {\n  source = "\${get_repo_root()}/modules//app"\n}\n${rest}`;
  const reader = (output: string) =>
    unit(`dependency "network" {
  config_path                            = "../z-network"
  mock_outputs                           = { ${output} = "mock" }
  mock_outputs_merge_strategy_with_state = "shallow"
}
inputs = { upstream = dependency.network.outputs.${output} }\n`);
  const files = {
    '.gitignore': '.terragrunt-cache/\n*.tfstate*\n',
    'root.hcl': `remote_state {\n  backend = "local"\n  config  = { path = "\${get_parent_terragrunt_dir()}/states/\${path_relative_to_include()}.tfstate" }\n}\n`,
    'modules/app/versions.tf': `${versions({ random: '3.1.0' })}terraform {\n  backend "local" {}\n}\n`,
    'modules/app/main.tf': `${PASSWORD}variable "upstream" { default = "none" }\noutput "upstream" { value = var.upstream }\noutput "zone" { value = "east" }\n`,
    'z-network/terragrunt.hcl': unit(),
    'app/terragrunt.hcl': reader('zone'),
    'prod/terragrunt.hcl': reader('zone'),
  };
  const env = { ...lab.env, TG_TF_PATH: 'terraform', TG_NON_INTERACTIVE: 'true' };
  const estate = await Estate.create(lab.folder, env, files, 'terragrunt');
  await estate.apply('z-network', 'app', 'prod');
  await estate.commit({
    'prod/terragrunt.hcl': reader('region'),
    'z-network/pending.tf': effect('network', 'sleep 1'),
    'app/pending.tf': effect('app'),
  });
  const before = estate.read('states/app.tfstate');

  const campaign = await lab.start(
    estate,
    upgrade('random', '3.6.3', ['app', 'z-network'], ['prod'], { terragrunt: true }),
  );
  expect(campaign.each('problem')).toEqual({
    app: undefined,
    'z-network': undefined,
    prod: expect.stringContaining('no real output region'),
  });
  expect(campaign.each('returnPath')).toMatchObject({ app: 'none', 'z-network': 'none' });
  expect(estate.read('states/app.tfstate')).toBe(before);
  await campaign.passWave();
  expect(estate.effects()).toEqual(['network', 'app']);

  expect(estate.locked('app', 'random')).toBe('3.6.3');
  expect(JSON.parse(estate.read('states/app.tfstate'))).toMatchObject({ outputs: { upstream: { value: 'east' } } });
  expect(await estate.plansClean('app')).toBe(true);
  expect(await campaign.attempt('approve', { digest: campaign.gate.digest })).toMatchObject({ outcome: 'refused' });
}, 400_000);
