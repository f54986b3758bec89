import { expect, test } from '@jest/globals';
import { findRoots } from '../../activities/hcl/find-roots.js';
import { readRoot } from '../../activities/hcl/read-root.js';
import { calls, requires, writeTree } from './write-tree.js';

const read = (files) => readRoot(writeTree(files), 'envs/dev', 'terraform');

test('follows modules and applies overrides', async () => {
  const config = await read({
    'envs/dev/main.tf': `terraform {\n  backend "local" {}\n}\n${calls('../../old')}${requires('1.0')}`,
    'envs/dev/a_override.tf': `terraform {\n  backend "s3" {\n    key = "a"\n    encrypt = true\n    bucket = var.b\n  }\n}\n${calls('../../modules/a/')}${requires('2.0')}`,
    'modules/a/main.tf.json':
      '{"module": {"b": {"source": "../b"},\n"vpc": {"source": "x/vpc/aws", "version": "1.2"}}}',
    'modules/b/main.tf': requires('>= 1'),
  });
  expect(config).toMatchObject({
    modules: ['modules/a', 'modules/b'],
    reach: ['modules/a', 'modules/b'],
    remoteModules: [{ name: 'vpc', source: 'x/vpc/aws', version: '1.2', file: 'modules/a/main.tf.json', line: 2 }],
  });
  expect(config.backend).toEqual({ type: 's3', settings: { key: 'a', encrypt: 'true' } });
  expect(config.constraintsOn('aws')).toEqual([
    { text: '2.0', file: 'envs/dev/a_override.tf', line: 13, shared: false },
    { text: '>= 1', file: 'modules/b/main.tf', line: 3, shared: true },
  ]);
});

test('keeps credentials out of module sources', async () => {
  const { remoteModules } = await read({
    'envs/dev/a.tf': calls('git::https://me:pw@example.com/a?ref=v1&sshkey=abc'),
  });
  expect(remoteModules[0]?.source).toBe('git::https://example.com/a?ref=v1&sshkey=');
});

test('sees a cloud block', async () => {
  expect((await read({ 'envs/dev/a.tf': 'terraform {\n  cloud {}\n}' })).backend?.type).toBe('cloud');
});

test.each([
  ['resource "aws_vpc" "a" {}', undefined, true],
  ['check "c" {\n  data "aws_vpc" "a" {}\n}', undefined, true],
  ['resource "other_thing" "a" {\n  provider = aws.eu\n}', undefined, true],
  ['resource "aws_vpc" "a" {\n  provider = fork\n}', undefined, false],
  ['resource "awscc_vpc" "a" {}', undefined, false],
  [calls('x/vpc/aws'), undefined, true],
  [calls('x/vpc/aws'), 'provider "registry.terraform.io/hashicorp/aws" {\n  version = "1.0.0"\n}', true],
  [calls('x/vpc/aws'), '', false],
])('%j with lockfile %j uses aws: %s', async (text, lock, expected) => {
  const config = await read({
    'envs/dev/a.tf': text,
    ...(lock !== undefined && { 'envs/dev/.terraform.lock.hcl': lock }),
  });
  expect(config.usesProvider('hashicorp/aws')).toBe(expected);
});

test.each([
  ['file("../common/a b.txt")', 'envs/common/a b.txt'],
  ['"${path.module}/../data/x.json"', 'modules/data/x.json'],
  ['"${abspath(path.module)}/../data"', 'modules/data'],
  ['"${dirname(path.module)}/data"', 'modules/data'],
  ['"${path.root}/../../build/${var.name}.zip"', 'build'],
  ['"../../build/app-${lookup(var.m, "k")}/x"', 'build'],
  ['fileset(path.module, "../policies/**/*.json")', 'modules/policies'],
  ['format("%s/../x", path.module)', 'modules/x'],
  ['"${local.base}/../x"', 'envs/x'],
  ['"bash ../../scripts/run.sh --fast"', 'scripts/run.sh'],
  ['<<T\n  cat --file=${path.module}/../x.sh | sh\nT\n', 'modules/x.sh'],
  ['"..\\\\win\\\\x"', 'envs/win/x'],
  ['"../../../sibling/x"', '../sibling/x'],
  ['"../../"', '.'],
])('a module with %s reaches %s', async (expression, path) => {
  const { reach } = await read({
    'envs/dev/a.tf': calls('../../modules/a'),
    'modules/a/a.tf': `locals {\n  x = ${expression}\n}`,
  });
  expect(reach).toContain(path);
});

test('reaches through variables and symlinks, and no further', async () => {
  const { reach } = await read({
    'envs/dev/a.tf': '# file("../comment")\nlocals {\n  x = ["wait...", "1..5", "a/../b", "/etc/../x"]\n}',
    'envs/dev/vars/eu.tfvars': 'zip = "../../build/app.zip"',
    'envs/dev/b.auto.tfvars.json': '{"key": ["../keys/a.pub"]}',
    'envs/dev/files/a': { link: '../../../current/a' },
    current: { link: 'releases/1' },
  });
  expect(reach).toEqual(['build/app.zip', 'current', 'envs/keys/a.pub', 'releases/1/a']);
});

test('finds roots among modules', async () => {
  const files = {
    'main.tf': calls('./modules/a') + calls('./locked', 'l') + calls('./stateful', 's') + calls('./alias', 'x'),
    'modules/a/main.tf.json': '{"module": {"b": {"source":\n"../b"}}}',
    'modules/a/old.tf': '# module "x" { source = "../../plain" }',
    'plain/main.tf': '',
    'modules/b/main.tf': '',
    'modules/c/main.tf': '',
    alias: { link: 'modules/c' },
    'locked/main.tf': '',
    'locked/.terraform.lock.hcl': '',
    'stateful/main.tf': 'terraform {\n  backend "pg" {}\n}',
    'stateful/.terraform/modules/x/main.tf': '',
    'only-tofu/main.tofu': '',
    'docs/README.md': '',
  };
  const roots = (engine) => findRoots(writeTree(files), Object.keys(files), engine);
  expect(await roots('terraform')).toEqual(['.', 'locked', 'plain', 'stateful']);
  expect(await roots('tofu')).toEqual(['.', 'locked', 'only-tofu', 'plain', 'stateful']);
});
