import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { init } from '../../client/init.js';
import { calls, requires, writeTree } from '../hcl/write-tree.js';
import { backend, initIn, lock, reads, repository, resources, root } from './repository.js';

const QUEUE = resources('aws_sqs_queue');
const DATABASE = resources('aws_db_instance');

test('goes from the canaries that cover production, through shared dependencies, to production', async () => {
  const { waves, stacks, contract, text, notes } = await initIn(
    repository({
      ...root('dev/queue'),
      ...root('dev/app', QUEUE + DATABASE + resources('random_id')),
      ...root('dev/reports', QUEUE, ['dns']),
      ...root('staging/app', QUEUE + DATABASE),
      ...root('dns', resources('aws_route53_zone')),
      ...root('alerts'),
      ...root('archive', resources('aws_s3_bucket')),
      ...root('prod/app', QUEUE + DATABASE, ['dns']),
      ...root('prod/mail'),
      ...root('prod/jobs'),
    }),
  );
  expect(waves).toEqual([
    ['canary', 'dev/app'],
    ['low-impact', 'dev/queue'],
    ['staging', 'staging/app'],
    ['shared', 'dns'],
    ['after-shared', 'dev/reports'],
    ['standard', 'alerts'],
    ['production', 'archive', 'prod/app', 'prod/jobs', 'prod/mail'],
  ]);
  expect(stacks['prod/app'].dependsOn).toEqual(['dns']);
  expect(contract.change).toMatchObject({
    provider: 'hashicorp/aws',
    candidate_constraint: '~> 6.0',
    production_stacks: ['archive', 'prod/*'],
  });
  expect(text).toContain('CHECK THIS');
  expect(notes).toEqual({ uncovered: ['aws_route53_zone', 'aws_s3_bucket'] });
});

test('takes a landing zone layer by layer, with each cluster in a step of its own', async () => {
  const azure = (path, type, needs: string[] = []) =>
    root(path, resources(`azurerm_${type}`), needs, lock('4.30.0', 'registry.terraform.io/hashicorp/azurerm'));
  const { waves } = await initIn(
    repository({
      ...azure('00-bootstrap', 'storage_account'),
      ...azure('mg', 'management_group'),
      ...azure('hub', 'virtual_network'),
      ...azure('vaults', 'key_vault'),
      ...azure('dev/spoke', 'virtual_network', ['hub']),
      ...azure('dev/aks', 'kubernetes_cluster'),
      ...azure('dev/site', 'linux_web_app'),
      ...azure('prod/identity', 'user_assigned_identity'),
      ...azure('prod/aks', 'kubernetes_cluster', ['hub', 'prod/identity']),
      ...azure('prod/ingress-dns', 'dns_zone', ['prod/aks']),
      ...azure('prod/shop-backend', 'storage_account'),
    }),
  );
  expect(waves).toEqual([
    ['canary', 'dev/site'],
    ['state-backend', '00-bootstrap'],
    ['governance', 'mg'],
    ['network', 'dev/spoke', 'hub'],
    ['shared-services', 'prod/identity', 'vaults'],
    ['kubernetes-non-prod', 'dev/aks'],
    ['kubernetes', 'prod/aks'],
    ['production', 'prod/ingress-dns', 'prod/shop-backend'],
  ]);
});

test('names a cycle, and says that no canary is safe', async () => {
  const { waves, notes } = await initIn(
    repository({ ...root('a', QUEUE, ['b']), ...root('b', QUEUE, ['a']), ...root('c'), ...root('prod') }),
  );
  expect(waves).toEqual([
    ['canary', 'c'],
    ['shared', 'a', 'b'],
    ['production', 'prod'],
  ]);
  expect(notes).toEqual({ cycle: ['a -> b -> a'], 'no-safe-canary': ['c'] });
});

const STATE = '{"resources":[{"mode":"managed"}]}';
const inS3 = backend('s3', 'bucket = "b"\nkey = "k"');
test.each([
  [
    'backend files',
    {
      'app/b.tf': backend('s3'),
      'app/backends/dev.hcl': 'key = "d"',
      'app/prod-eu.s3.tfbackend': 'key = "p"',
      'app/other.hcl': 'x = 1',
      'app/vars/dev.tfvars': '',
      'app/vars/prod.tfvars': '',
      'app/vars/prod-eu.tfvars': '',
      'app/vars/common.tfvars': '',
      'app/x.auto.tfvars': '',
    },
    {
      'app/dev': { backendConfig: ['backends/dev.hcl'], varFiles: ['vars/common.tfvars', 'vars/dev.tfvars'] },
      'app/prod-eu': {
        backendConfig: ['prod-eu.s3.tfbackend'],
        varFiles: ['vars/common.tfvars', 'vars/prod.tfvars', 'vars/prod-eu.tfvars'],
      },
    },
    [],
  ],
  [
    'a directory for each environment beside the code',
    {
      'app/b.tf': backend('s3'),
      'envs/dev/backend.tfvars': 'key = "d"',
      'envs/dev/terraform.tfvars': '',
      'envs/prod/backend.tfvars': 'key = "p"',
      'envs/prod/terraform.tfvars': '',
    },
    {
      'app/dev': { backendConfig: ['../envs/dev/backend.tfvars'], varFiles: ['../envs/dev/terraform.tfvars'] },
      'app/prod': { backendConfig: ['../envs/prod/backend.tfvars'], varFiles: ['../envs/prod/terraform.tfvars'] },
    },
    [],
  ],
  [
    'local workspaces and ignored variables',
    {
      '.gitignore': '*.tfstate\n*.tfvars\n',
      'app/terraform.tfstate': '{"resources":[]}',
      'app/terraform.tfstate.d/Dev/terraform.tfstate': STATE,
      'app/terraform.tfstate.d/prod/terraform.tfstate': STATE,
      'app/dev.tfvars': '',
      'app/old.tfvars': '',
    },
    { 'app/Dev': { workspace: 'Dev', varFiles: ['dev.tfvars'] }, 'app/prod': { workspace: 'prod', varFiles: [] } },
    ['unused-var-files'],
  ],
  [
    'variables files alone',
    { 'app/b.tf': inS3, 'app/dev_eu.tfvars': '', 'app/prod.tfvars.json': '{}', 'app/example.tfvars': '' },
    {
      'app/dev_eu': { workspace: 'dev_eu', varFiles: ['dev_eu.tfvars'] },
      'app/prod': { workspace: 'prod', varFiles: ['prod.tfvars.json'] },
    },
    ['guessed-workspace'],
  ],
  [
    'one variables file',
    { 'app/b.tf': inS3, 'app/dev.tfvars': '' },
    { app: { varFiles: ['dev.tfvars'] } },
    ['no-safe-canary'],
  ],
  [
    'nothing that names its states',
    { 'app/b.tf': `${backend('s3')}locals { env = terraform.workspace }` },
    { app: { varFiles: [] } },
    ['no-safe-canary', 'partial-backend', 'unlisted-workspaces'],
  ],
])('finds the stacks of a root with %s', async (_, files, expected, codes) => {
  const { stacks, notes } = await initIn(
    repository({ 'app/main.tf': QUEUE, 'app/.terraform.lock.hcl': lock(), ...files }),
  );
  expect(Object.keys(stacks).sort()).toEqual(Object.keys(expected));
  expect(stacks).toMatchObject(expected);
  expect(Object.keys(notes)).toEqual(codes);
});

test('gives the reason for every directory that it leaves out', async () => {
  const { stacks, leftOut } = await initIn(
    repository({
      ...root('envs/prod', QUEUE + calls('../../lib/queue')),
      'envs/test/main.tf': QUEUE,
      'envs/test/.terraform.lock.hcl': lock(),
      ...root('examples/basic'),
      'lib/queue/main.tf': QUEUE,
      'lib/queue/test/main.tf': QUEUE,
      'lib/unused/main.tf': `${QUEUE}variable "name" {}`,
      'modules/unused/main.tf': QUEUE,
      ...root('pets', resources('random_pet'), [], lock('3.6.3', 'registry.terraform.io/hashicorp/random')),
      'hosted/main.tf': `${QUEUE}terraform {\n cloud {}\n}`,
      ...root('loose', QUEUE, [], ''),
      ...root('done', QUEUE, [], lock('6.1.0')),
      ...root('conflict', QUEUE, [], '<<<<<<< HEAD\n'),
      ...root('back\\slash'),
    }),
    { provider: 'AWS', to: '6.1' },
  );
  expect(Object.keys(stacks)).toEqual(['envs/test', 'envs/prod']);
  expect(leftOut).toEqual({
    example: ['examples/basic'],
    test: ['lib/queue/test'],
    module: ['lib/queue', 'lib/unused', 'modules/unused'],
    'other-provider': ['pets'],
    'remote-execution': ['hosted'],
    unlocked: ['loose'],
    upgraded: ['done'],
    'unreadable-lockfile': ['conflict'],
    unnameable: ['back\\slash'],
  });
});

test('never guesses a baseline', async () => {
  const code = QUEUE + requires('>= 4.2, < 6.0');
  const { contract, notes, text } = await initIn(
    repository({
      '.gitignore': '.terraform.lock.hcl\n',
      ...root('dev', code),
      ...root('qa', code, [], ''),
      ...root('prod', code, [], ''),
    }),
  );
  expect(contract.change.current_lock).toBeUndefined();
  expect(contract.change.candidate_constraint).toBe('~> 6.0');
  expect(notes).toEqual({ 'no-lockfile': ['prod', 'qa'], 'ignored-lockfile': ['dev'] });
  expect(text.replaceAll('\n# ', ' ')).toContain('tfwave lock');
});

test.each([
  [{ 'dev/x.tofu': '' }, 'tofu'],
  [{ 'dev/.terraform.lock.hcl': lock('5.0.0', 'registry.opentofu.org/hashicorp/aws') }, 'tofu'],
  [{ '.opentofu-version': '1.11.5' }, 'tofu'],
  [{ '.tool-versions': '\uFEFFopentofu 1.11.5\r\n' }, 'tofu'],
  [{ '.tool-versions': '# opentofu 1.11.5\nterraform 1.15.5\n' }, 'terraform'],
])('reads the engine from %j', async (files, engine) => {
  expect((await initIn(repository({ 'dev/main.tf': QUEUE, ...files }))).contract.engine).toBe(engine);
});

test('proposes Terragrunt units in the order of their dependencies', async () => {
  const unit = (module, more = '') =>
    `include { path = find_in_parent_folders("root.hcl") }\nterraform { source = "\${get_repo_root()}/units//${module}" }\n${more}`;
  const { contract, waves, stacks, leftOut } = await initIn(
    repository({
      'root.hcl':
        'terraform_binary = "tofu"\nremote_state {\n backend = "s3"\n config = { bucket = "b", key = path_relative_to_include() }\n}',
      'units/vpc/main.tf': resources('aws_vpc'),
      'units/app/main.tf': QUEUE,
      'units/job/main.tf': `variable "env" {}\n${QUEUE}${reads('s3', 'bucket = "b", key = "live/${var.env}/app"')}`,
      'live/dev/vpc/terragrunt.hcl': unit('vpc'),
      'live/dev/app/terragrunt.hcl': unit('app', 'dependency "vpc" { config_path = "../vpc" }'),
      'live/prod/vpc/terragrunt.hcl': unit('vpc'),
      'live/prod/app/terragrunt.hcl': unit('app', 'dependencies { paths = ["../vpc"] }'),
      'live/prod/job/terragrunt.hcl': unit('job', 'inputs = { env = "prod" }'),
      ...root('plain', QUEUE, [], ''),
    }),
  );
  expect(contract).toMatchObject({ terragrunt: true, engine: 'tofu' });
  expect(waves).toEqual([
    ['canary', 'live/dev/app', 'live/dev/vpc'],
    ['shared', 'live/prod/app', 'live/prod/vpc'],
    ['production', 'live/prod/job'],
  ]);
  expect(stacks['live/prod/job'].dependsOn).toEqual(['live/prod/app']);
  expect(leftOut).toEqual({ 'plain-root': ['plain'], module: ['units/app', 'units/job', 'units/vpc'] });
});

test('keeps to the directory given, and finds roots at the top', async () => {
  const tree = repository({ 'main.tf': QUEUE, 'terraform.tfstate': STATE, ...root('examples/dev') });
  expect((await initIn(tree)).waves).toEqual([['canary', '.']]);
  expect((await initIn(tree, { directory: join(tree, 'examples') })).waves).toEqual([['canary', 'examples/dev']]);
});

test('works before the first commit, and says to make one', async () => {
  const { notes } = await init({ directory: repository(root('dev'), { commit: false }) });
  expect(notes.map(({ code }) => code)).toEqual(['uncommitted']);
});

test('overwrites nothing unasked, not even through a link', async () => {
  const tree = repository({ ...root('dev'), 'campaign.yaml': 'mine' });
  await expect(init({ directory: tree })).rejects.toMatchObject({ code: 'file-exists' });
  expect(readFileSync(join(tree, 'campaign.yaml'), 'utf8')).toBe('mine');
  symlinkSync('absent', join(tree, 'link.yaml'));
  await expect(init({ directory: tree, out: join(tree, 'link.yaml') })).rejects.toMatchObject({ code: 'file-exists' });
});

test.each([
  [{ to: 'latest' }, 'constraint-invalid'],
  [{ to: '~> 4.0' }, 'no-stacks'],
  [{ provider: 'a b' }, 'provider-address-invalid'],
  [{ provider: 'google' }, 'provider-unused'],
  [{ directory: '/no/such/directory' }, 'no-directory'],
  [{ out: '/no/such/directory/campaign.yaml' }, 'no-directory'],
  [{ directory: writeTree({}) }, 'no-repository'],
  [{ directory: repository({}) }, 'no-stacks'],
])('refuses bad input (%#)', async (options, code) => {
  const tree = repository(root('dev'));
  await expect(init({ directory: tree, ...options })).rejects.toMatchObject({ code });
  expect(existsSync(join(tree, 'campaign.yaml'))).toBe(false);
});
