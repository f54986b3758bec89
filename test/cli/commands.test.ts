import { existsSync } from 'node:fs';
import { appendFile, cp, mkdtemp, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { create, extract } from 'tar';
import type { Estate } from '../support/estate.js';
import { Campaign, Lab, upgrade } from '../support/lab.js';

// One campaign, taken through the built command line. Each test goes on from the one before.

const SECRET = 'planted-secret-4f1c9a';
const DEV = `
variable "token" {
  sensitive = true
}
resource "random_password" "db" {
  length = 24
}
resource "terraform_data" "copy" {
  input = nonsensitive("https://x:\${var.token}@example.com")
}
`;

let lab: Lab;
let estate: Estate;
let campaign: Campaign;

const cli = (...args: string[]) => lab.cli(args, { cwd: estate.path });

async function json(...args: string[]) {
  const { stdout, exitCode } = await cli(...args, '--json');
  return { ...JSON.parse(stdout), exitCode };
}

const held = async (path: string) => (await cli('held', path)).exitCode;

beforeAll(async () => {
  lab = await Lab.open({ providers: { random: ['3.6.3', '3.9.0'] } });
  estate = await lab.estate(
    { random: '3.6.3' },
    { 'envs/dev': DEV, 'envs/dev2': 'resource "random_password" "db" {\n  length = 8\n}\n' },
    { 'envs/dev/secret.auto.tfvars': `token = "${SECRET}"\n`, 'check.sh': `#!/bin/sh\necho saw ${SECRET}\n` },
  );
  await estate.commit({ 'envs/dev/new.tf': 'resource "random_pet" "new" {}\n' });
  campaign = new Campaign(lab.tfwave, 'up', estate);
}, 300_000);

afterAll(() => lab.close());

test('before any campaign the list is empty and everything is free', async () => {
  expect(await json('list')).toEqual({ campaigns: [], exitCode: 0 });
  expect(await held('envs/dev')).toBe(0);
  expect(await held('envs/typo')).toBe(1);
});

test('start names uncommitted files, and prints commands that work', async () => {
  await estate.write({ 'envs/dev2/draft.tf': '' });
  const checks = [{ name: 'smoke', run: ['./check.sh'] }];
  const file = await campaign.contractFile(upgrade('random', '3.9.0', 'envs/dev', ['envs/dev2'], { checks }));
  const started = await json('start', file, '--id', 'up');
  expect(started).toMatchObject({ exitCode: 0, waitingFor: 'approval', uncommitted: ['envs/dev2/draft.tf'] });
  expect(await json('approve', 'up', '--digest', started.gate.digest)).toMatchObject({
    exitCode: 1,
    error: { code: 'refused', message: expect.stringContaining('unexplained') },
  });
  expect((await json('causes', 'up', '--wave', 'canry')).error.code).toBe('unknown-wave');
  expect((await cli('show', 'up', './envs/dev/', '--text')).stdout).toContain('random_pet.new will be created');
  expect(await held('envs/dev')).toBe(0);

  for (const { command } of started.next)
    expect(await cli(...command.split(' ').slice(1))).toMatchObject({ exitCode: 0 });
  expect(await json('status', 'up', '--wait')).toMatchObject({ waitingFor: 'merge', appliedUnmerged: ['envs/dev'] });
  expect((await cli('history', 'up')).stdout).toMatch(/approve by ops@example.com \(not verified\): refused/);
});

test('an applied stack is held in any clone, and so is its parent', async () => {
  await execa('git', ['clone', estate.path, estate.outside('clone')]);
  expect(await json('held', estate.outside('clone/envs/dev'))).toMatchObject({
    exitCode: 2,
    holds: [{ campaign: 'up', stack: 'envs/dev' }],
  });
  expect([await held('.'), await held('./envs/'), await held('envs/dev2')]).toEqual([2, 2, 0]);
});

test('with the server down, held cannot tell and prune keeps the copies', async () => {
  await cli('down');
  expect(await json('held', 'envs/dev2')).toMatchObject({ exitCode: 1, error: { code: 'cannot-tell' } });
  expect((await json('prune')).campaigns).toMatchObject([{ id: 'up', kept: 'the campaign has not ended' }]);
});

async function unpacked() {
  const folder = await mkdtemp(join(lab.folder, 'bundle-'));
  await extract({ file: join(lab.folder, 'up.tgz'), cwd: folder });
  return join(folder, 'up');
}

test('evidence needs no server, and holds no secret', async () => {
  const { manifestSha256 } = await json('evidence', 'up', '--out', join(lab.folder, 'up.tgz'));
  expect(await json('evidence', '--verify', join(lab.folder, 'up.tgz'))).toMatchObject({ exitCode: 0, manifestSha256 });

  const top = await unpacked();
  const paths = JSON.parse(await readFile(join(top, 'manifest.json'), 'utf8')).files.map(({ path }) => path);
  const names = ['baseline', 'candidate', 'second'].flatMap((plan) =>
    ['json', 'txt', 'lock.hcl'].map((kind) => `${plan}.${kind}`),
  );
  expect(paths.map((path) => path.split('/').at(-1))).toEqual(
    expect.arrayContaining([
      ...names,
      'contract.json',
      'decisions.json',
      'classification.json',
      'apply-1.json',
      'output.txt',
    ]),
  );
  const all = (await Promise.all(paths.map((path) => readFile(join(top, path), 'utf8')))).join();
  const { key } = JSON.parse(await readFile(join(lab.home, 'campaigns/up/campaign.json'), 'utf8')).data;
  const { resources } = JSON.parse(estate.state('envs/dev'));
  const password = resources.find(({ type }) => type === 'random_password').instances[0].attributes;
  expect(all).toContain('https://x:(sensitive)@example.com');
  expect(all).toContain('saw (sensitive)');
  expect([SECRET, key, password.result, password.bcrypt_hash].filter((secret) => all.includes(secret))).toEqual([]);
});

test('verification names what was changed, removed and added', async () => {
  const top = await unpacked();
  await appendFile(join(top, 'decisions.json'), ' ');
  await rm(join(top, 'contract.json'));
  await writeFile(join(top, 'more.txt'), '');
  await symlink('frozen.json', join(top, 'link'));
  const file = join(lab.folder, 'changed.tgz');
  await create({ file, gzip: true, cwd: join(top, '..') }, ['up']);
  expect(await json('evidence', '--verify', file)).toMatchObject({
    exitCode: 1,
    tampered: ['up/decisions.json'],
    missing: ['up/contract.json'],
    extra: ['up/more.txt', 'up/link'],
  });
  await writeFile(file, (await readFile(join(lab.folder, 'up.tgz'))).subarray(0, 2000));
  expect((await json('evidence', '--verify', file)).error.code).toBe('not-a-bundle');
});

test('status --wait sits through a start of the server', async () => {
  const waiting = cli('status', 'up', '--wait', '--json');
  await new Promise((resolve) => waiting.stderr.once('data', resolve));
  await cli('up', '--detach');
  const { stdout, stderr } = await waiting;
  expect(JSON.parse(stdout).waitingFor).toBe('merge');
  expect(stderr).toMatch(/Still trying.*answers again/s);
});

test('a campaign on disk that the server does not know is not taken for free', async () => {
  const stray = join(lab.home, 'campaigns/stray');
  await cp(join(lab.home, 'campaigns/up'), stray, { recursive: true });
  const { error } = await json('held', 'envs/dev2');
  await rm(stray, { recursive: true });
  expect(error.code).toBe('cannot-tell');
});

test('with no worker, status says so, and --wait later shows what the queued decision did', async () => {
  process.kill((await json('up', '--detach')).pid, 'SIGKILL');
  expect(await json('pause', 'up')).toMatchObject({ exitCode: 4, outcome: 'queued' });
  const { noWorker, next } = await json('status', 'up');
  expect([noWorker, next[0].command]).toEqual(['embedded', 'tfwave up --detach']);
  await cli('up', '--detach');
  expect(await json('status', 'up', '--wait')).toMatchObject({ waitingFor: 'operator', noWorker: null });
});

test('an aborted campaign holds what it applied until the lockfile catches up', async () => {
  expect(await json('abort', 'up')).toMatchObject({ exitCode: 0, state: 'aborted', appliedUnmerged: ['envs/dev'] });
  expect((await cli('rollback', 'up', '--dry-run')).stdout).toMatch(/envs\/dev +inverse plan.*create random_pet\.new/s);
  expect(await held('envs/dev')).toBe(2);
  await cli('down');
  expect(await held('envs/dev')).toBe(2);
  await estate.git('merge', 'tfwave/up/canary');
  expect([await held('envs/dev'), await held(estate.outside('clone/envs/dev'))]).toEqual([0, 2]);
});

test('prune clears the working copies and nothing else', async () => {
  const evidence = () => readdir(join(lab.home, 'campaigns'), { recursive: true });
  const before = [await evidence(), estate.state('envs/dev')];
  await cli('prune', '--dry-run');
  expect(existsSync(join(lab.home, 'work/up'))).toBe(true);
  await cli('prune');
  expect(existsSync(join(lab.home, 'work/up'))).toBe(false);
  expect([await evidence(), estate.state('envs/dev')]).toEqual(before);
});
