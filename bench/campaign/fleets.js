import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import pLimit from 'p-limit';

const RANDOM = (name) => `
resource "random_pet" "name" { count = 4 }
resource "random_id" "token" {
  count       = 4
  byte_length = 8
  prefix      = "${name}"
}
resource "random_integer" "port" {
  count = 4
  min   = 1024
  max   = 65535
}
variable "revision" {}
`;

const AWS = (name) => `
variable "revision" {}
resource "aws_ssm_parameter" "setting" {
  count = 4
  name  = "/bench/${name}/setting-\${count.index}"
  type  = "String"
  value = count.index == 0 ? var.revision : "fixed"
}
resource "aws_sns_topic" "events" {
  count = 4
  name  = "${name}-\${count.index}"
}
resource "aws_cloudwatch_log_group" "service" {
  count = 4
  name  = "/${name}/\${count.index}"
}
`;

const aws = { provider: 'aws', from: '5.100.0', to: '6.46.0', stacks: 8, code: AWS };

/** Every stack has twelve resources. With `changes`, each has one update to apply. */
export const FLEETS = {
  small: { provider: 'random', from: '3.6.3', to: '3.9.0', stacks: 40, code: RANDOM, target: 1.5 },
  'aws-empty': { ...aws, target: 2.5 },
  'aws-change': { ...aws, changes: true, target: 1.8 },
};

export const versionsFile = (provider, version) =>
  `terraform {\n  required_providers {\n    ${provider} = {\n      source  = "hashicorp/${provider}"\n      version = "${version}"\n    }\n  }\n}\n`;

export const setRevision = (root, revision) => writeFile(join(root, 'terraform.tfvars'), `revision = "${revision}"\n`);

/** Writes and applies the fleet. Returns its stacks' names. */
export async function buildFleet(folder, label, fleet, env) {
  const names = Array.from({ length: fleet.stacks }, (_, index) => `stack-${String(index).padStart(4, '0')}`);
  await pLimit(2).map(names, async (name) => {
    const cwd = join(folder, name);
    await mkdir(cwd, { recursive: true });
    await writeFile(join(cwd, 'main.tf'), fleet.code(`${label}-${name}`));
    await writeFile(join(cwd, 'versions.tf'), versionsFile(fleet.provider, fleet.from));
    await setRevision(cwd, 'first');
    const terraform = execa({ cwd, env: { ...env, GOGC: '800' }, extendEnv: false });
    await terraform`terraform init`;
    await terraform`terraform apply -auto-approve`;
  });
  await writeFile(join(folder, '.gitignore'), '.terraform/\n*.tfstate*\n');
  return names;
}
