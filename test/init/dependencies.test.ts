import { expect, test } from '@jest/globals';
import { remoteStateDependencies } from '../../activities/discovery/dependencies.js';
import { readContract } from '../../domain/contract/read-contract.js';
import { resolveStacks } from '../../domain/contract/resolve-stacks.js';
import { withFoundDependencies } from '../../domain/proposal/found-dependencies.js';
import { writeTree } from '../hcl/write-tree.js';
import { backend, reads } from './repository.js';

const s3 = (key: string, bucket = 'b') => backend('s3', `bucket = "${bucket}"\nkey = "${key}"`);
const AZURE = 'storage_account_name = "a"\ncontainer_name = "c"\nkey = "net"';

test.each<[string, string, string, boolean, object?, object?]>([
  ['a local path', '', reads('local', 'path = "${path.module}/../net/terraform.tfstate"'), true],
  [
    'a path above the repository',
    backend('local', 'path = "../../s/net"'),
    reads('local', 'path = "../../s/net"'),
    true,
  ],
  [
    'a local workspace',
    '',
    reads('local', 'path = "../net/terraform.tfstate.d/eu/terraform.tfstate"'),
    true,
    { workspace: 'eu' },
  ],
  ['another workspace', s3('net'), reads('s3', 'bucket = "b", key = "net"'), false, { workspace: 'eu' }],
  [
    'a workspace by name',
    s3('net'),
    reads('s3', 'bucket = "b", key = "net"', 'workspace = "eu"'),
    true,
    { workspace: 'eu' },
  ],
  ['a workspace in the key', s3('net'), reads('s3', 'bucket = "b", key = "env:/eu/net"'), true, { workspace: 'eu' }],
  ['another bucket', s3('net', 'other'), reads('s3', 'bucket = "b", key = "net"'), false],
  ['an unknown bucket', s3('net'), reads('s3', 'bucket = var.bucket, key = "net"'), true],
  [
    'a wholly unknown key',
    s3('x/terraform.tfstate'),
    reads('s3', 'bucket = "b", key = "${var.x}/terraform.tfstate"'),
    false,
  ],
  [
    'a backend file',
    backend('s3'),
    reads('s3', 'bucket = "b", key = "net"'),
    true,
    { backendConfig: ['b.hcl', 'key=net'] },
    { 'net/b.hcl': 'bucket = "b"\nkey = "old"' },
  ],
  [
    'locals and variables',
    s3('eu/net'),
    `variable "r" { default = "us" }\nlocals { key = format("%s/net", var.r) }\n${reads('s3', 'bucket = "b", key = local.key')}`,
    true,
    {},
    { 'app/a.auto.tfvars.json': '{"r":"eu"}' },
  ],
  [
    'a default that leads elsewhere',
    s3('eu/net'),
    `variable "r" { default = "us" }\n${reads('s3', 'bucket = "b", key = "${var.r}/net"')}`,
    false,
  ],
  ['for_each', s3('net'), reads('s3', 'bucket = "b", key = each.key', 'for_each = toset(["x", "net"])'), true],
  ['a count of zero', s3('net'), reads('s3', 'bucket = "b", key = "net"', 'count = 0'), false],
  [
    'a module',
    s3('net'),
    'module "m" {\n source = "../m"\n key = "net"\n}',
    true,
    {},
    { 'm/m.tf': reads('s3', 'bucket = "b", key = var.key') },
  ],
  [
    'JSON',
    s3('net'),
    '',
    true,
    {},
    {
      'app/d.tf.json': JSON.stringify({
        locals: { k: 'net' },
        data: { terraform_remote_state: { n: { backend: 's3', config: { bucket: 'b', key: '${local.k}' } } } },
      }),
    },
  ],
  ['gcs', backend('gcs', 'bucket = "b"\nprefix = "net/"'), reads('gcs', 'bucket = "b", prefix = "net"'), true],
  ['azurerm', backend('azurerm', AZURE), reads('azurerm', AZURE.replaceAll('\n', ', ')), true],
])('remote state with %s', async (_, net, app, found, shape = {}, files = {}) => {
  const tree = writeTree({ 'net/main.tf': net, 'app/main.tf': app, ...files });
  const stack = (name: string) => ({ name, root: name, varFiles: [], backendConfig: [] });
  const graph = await remoteStateDependencies(tree, [stack('app'), { ...stack('net'), ...shape }], {
    engine: 'terraform',
  });
  expect(Object.fromEntries(graph)).toEqual({ app: found ? ['net'] : [], net: [] });
});

test('with the bucket unknown, a stack reads the state of its own environment only', async () => {
  const app = reads('s3', 'bucket = var.bucket, key = "net"');
  const roots = {
    'dev/net': s3('net', 'd'),
    'prod/net': s3('net', 'p'),
    'tools/net': s3('net', 't'),
    'prod/app': app,
    'staging/app': app,
  };
  const tree = writeTree(Object.fromEntries(Object.entries(roots).map(([path, text]) => [`${path}/main.tf`, text])));
  const stacks = Object.keys(roots).map((name) => ({ name, root: name, varFiles: [], backendConfig: [] }));
  const graph = await remoteStateDependencies(tree, stacks, { engine: 'terraform' });
  expect([graph.get('prod/app'), graph.get('staging/app')]).toEqual([['prod/net'], []]);
});

test('found dependencies order a wave, and give way to what the contract states', () => {
  const contract = readContract(
    'change: { provider: aws, candidate_version: 6.0.0, canary_stack: [a, b, c, d], production_stacks: p }\nstacks: [{ name: c, depends_on: d }]',
    'campaign.yaml',
  );
  const found = new Map(Object.entries({ a: ['b', 'p', 'absent'], d: ['c'], p: ['a'] }));
  const { stacks } = withFoundDependencies(resolveStacks(contract, ['a', 'b', 'c', 'd', 'p']), found);
  expect(stacks.map(({ name, dependsOn }) => [name, ...dependsOn].join(' '))).toEqual(['b', 'a b', 'd', 'c d', 'p a']);
});
