import { expect, test } from '@jest/globals';
import { findUnits, readUnit } from '../../activities/hcl/read-unit.js';
import { writeTree } from '../hcl/write-tree.js';

const files = {
  'live/terragrunt.hcl': `
locals {
  env  = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals
  pins = yamldecode(file("\${get_repo_root()}/pins.yaml"))
}
remote_state {
  backend = "s3"
  config = { bucket = "state-\${local.env.name}", key = "\${path_relative_to_include()}/terraform.tfstate" }
}
generate "versions" {
  path     = "versions.tf"
  contents = <<EOF
terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 5.0" }
    tls = { source = "hashicorp/tls", version = "\${local.pins.tls}" }
  }
}
provider "aws" {
  allowed_account_ids = \${jsonencode([run_cmd("id")])}
}
EOF
}`,
  'pins.yaml': '# Pins\ntls: 4.0.6\n',
  'live/_common/app.hcl': `
locals { base = "\${get_repo_root()}/modules" }
dependency "vpc" { config_path = "\${dirname(find_in_parent_folders("env.hcl"))}/vpc" }
dependency "off" { config_path = "../off" }`,
  'live/dev/env.hcl': 'locals { name = "dev" }',
  'live/dev/vpc/terragrunt.hcl': `
include { path = find_in_parent_folders() }
terraform { source = "git::https://ci:token@example.com/modules.git//vpc?ref=v1" }`,
  'live/dev/app/terragrunt.hcl': `
include "root" { path = find_in_parent_folders() }
include "app" {
  path   = "\${dirname(find_in_parent_folders())}/_common/app.hcl"
  expose = true
}
terraform {
  source = "\${include.app.locals.base}//app"
  extra_arguments "vars" { optional_var_files = ["\${get_terragrunt_dir()}/../common.tfvars"] }
}
dependency "off" { enabled = 1 == 2 }
dependencies { paths = ["../db"] }
inputs = { policies = [for name in local.names : file("../../policies/\${name}.json")] }`,
  'live/dev/db/terragrunt.hcl': '',
  'live/dev/db/main.tf': '',
  'live/dev/db/.terragrunt-cache/x/terragrunt.hcl': 'terraform { source = "../x" }',
  'modules/app/main.tf': '',
};

test.each([
  ['LF', (text: string) => text],
  ['CRLF and a BOM', (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
])('reads units saved with %s', async (_, save) => {
  const tree = writeTree(Object.fromEntries(Object.entries(files).map(([path, text]) => [path, save(text)])));
  expect(await findUnits(tree, Object.keys(files))).toEqual(['live/dev/app', 'live/dev/db', 'live/dev/vpc']);
  const app = await readUnit(tree, 'live/dev/app');
  expect(app).toMatchObject({
    source: { local: 'modules/app', base: 'modules' },
    includes: ['live/_common/app.hcl', 'live/terragrunt.hcl'],
    dependencies: ['live/dev/db', 'live/dev/vpc'],
    reach: ['live/dev/common.tfvars', 'live/dev/env.hcl', 'live/policies', 'pins.yaml'],
    backend: { type: 's3', settings: { bucket: 'state-dev', key: 'dev/app/terraform.tfstate' } },
  });
  expect(app.generatedPins('hashicorp/aws')).toEqual([{ file: 'live/terragrunt.hcl', line: 15, text: '~> 5.0' }]);
  expect(app.generatedPins('hashicorp/tls')).toEqual([{ file: 'pins.yaml', line: 2, text: '4.0.6' }]);
  expect((await readUnit(tree, 'live/dev/vpc')).source).toEqual({
    remote: 'git::https://example.com/modules.git//vpc?ref=v1',
  });
  expect((await readUnit(tree, 'live/dev/db')).source).toBeUndefined();
});

test('values that need themselves, or double at every step, are unknown', async () => {
  const doubling = Array.from({ length: 60 }, (_, n) => `l${n + 1} = "\${local.l${n}}\${local.l${n}}"`).join('\n');
  const tree = writeTree({
    'a/terragrunt.hcl': `locals {\n l0 = "x"\n ${doubling}\n me = read_terragrunt_config("terragrunt.hcl").locals.me\n}
      terraform { source = "../\${local.me}" }
      dependencies { paths = [local.l60, local.l1] }`,
  });
  expect(await readUnit(tree, 'a')).toMatchObject({ source: { remote: '../(computed)' }, dependencies: ['a/xx'] });
});
