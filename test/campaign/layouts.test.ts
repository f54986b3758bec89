import { existsSync } from 'node:fs';
import { rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Estate, versions } from '../support/estate.js';
import { Lab, upgrade } from '../support/lab.js';

let lab: Lab;
beforeAll(async () => {
  lab = await Lab.open({ providers: { random: ['3.5.1', '3.6.3', '3.9.0'] } });
}, 600_000);
afterAll(() => lab.close());

const PET = 'resource "random_pet" "name" {}\n';
const pinned = (version: string) => versions({ random: version });
const json = (version: string) =>
  JSON.stringify({ terraform: { required_providers: { random: { source: 'hashicorp/random', version } } } }, null, 2);
const rootsOf = (files: object) => [...new Set(Object.keys(files).flatMap((path) => /^envs\/[^/]+/.exec(path) ?? []))];

test('a constraint is moved wherever it is written, and roots start from whatever they are on', async () => {
  const files = {
    'envs/legacy/main.tf': `\uFEFFterraform {\n  required_providers {\n    random = "3.6.3" # the old form\n  }\n}\n${PET}`,
    'envs/provider-block/main.tf': `provider "random" {\n  version = "3.5.1"\n}\n${PET}`,
    'envs/json/versions.tf.json': json('3.6.3'),
    'envs/json/main.tf': PET,
    'envs/linked/main.tf': PET,
    'common/versions.tf': pinned('3.6.3'),
    'envs/nowhere/main.tf': PET + pinned('3.6.3'),
    'envs/upgraded/main.tf': PET + pinned('3.9.0'),
    'envs/unrelated/main.tf': 'resource "terraform_data" "other" {}\n',
  };
  const estate = await Estate.create(lab.folder, lab.env, files);
  await symlink('../../common/versions.tf', join(estate.path, 'envs/linked/versions.tf'));
  await estate.apply(...rootsOf(files));
  await estate.commit({ 'envs/nowhere/main.tf': PET });

  const campaign = await lab.start(estate, upgrade('random', '~> 3.9', 'envs/legacy', ['envs/*']));
  expect(campaign.each('from')).toMatchObject({ 'envs/provider-block': '3.5.1', 'envs/json': '3.6.3' });
  expect((await campaign.finish()).state).toBe('completed');
  expect(campaign.each('notNeeded')).toMatchObject({
    'envs/upgraded': 'is on 3.9.0 already',
    'envs/unrelated': 'does not use hashicorp/random',
  });
  expect(estate.read('envs/legacy/main.tf')).toBe(files['envs/legacy/main.tf'].replace('3.6.3', '~> 3.9'));
  expect(estate.read('envs/provider-block/main.tf')).toContain('version = "~> 3.9"');
  expect(estate.read('envs/json/versions.tf.json')).toBe(json('~> 3.9'));
  expect(estate.read('common/versions.tf')).toBe(pinned('>= 3.6.3, < 4.0.0'));
  expect(estate.read('envs/nowhere/main.tf')).toBe(PET);
  for (const root of rootsOf(files).filter((each) => each !== 'envs/unrelated')) {
    expect([root, estate.locked(root, 'random'), await estate.plansClean(root)]).toEqual([root, '3.9.0', true]);
  }
});

test('a generated file is never edited, and a remote module that holds the version back is named', async () => {
  const module = await Estate.create(lab.folder, lab.env, { 'main.tf': PET + pinned('< 3.7') });
  await module.commit();
  const files = {
    'envs/cdktf/cdk.tf.json': JSON.stringify({ ...JSON.parse(json('3.6.3')), resource: { random_pet: { name: {} } } }),
    'envs/remote/main.tf': `module "pets" {\n  source = "git::file://${module.path}"\n}\n`,
  };
  const estate = await Estate.create(lab.folder, lab.env, files);
  await estate.apply(...rootsOf(files));
  await estate.commit();
  const campaign = await lab.start(estate, upgrade('random', '~> 3.9', 'envs/*'));
  expect(campaign.each('problem')).toEqual({
    'envs/cdktf': expect.stringContaining('cdktf.json'),
    'envs/remote': expect.stringMatching(/module\.pets .* "< 3\.7"/),
  });
});

test('with a lockfile that is ignored or missing, the baseline is the local one or the stated one', async () => {
  const files = {
    'ignored/main.tf': PET + pinned('3.6.3'),
    'ignored/.gitignore': '.terraform.lock.hcl\n',
    'missing/main.tofu': PET + pinned('3.6.3'),
  };
  const estate = await Estate.create(lab.folder, lab.env, files, 'tofu');
  await estate.apply('ignored', 'missing');
  await rm(join(estate.path, 'missing/.terraform.lock.hcl'));
  await estate.commit({ 'missing/main.tofu': PET + pinned('~> 3.0') });
  const campaign = await lab.start(
    estate,
    upgrade('random', '~> 3.9', 'ignored', ['missing'], { engine: 'tofu', change: { current_lock: '3.6.3' } }),
  );
  expect(campaign.each('from')).toEqual({ ignored: '3.6.3', missing: '3.6.3' });
  expect((await campaign.finish()).state).toBe('completed');
  expect(await estate.git('diff', '--name-only', 'HEAD~2')).toBe(
    'ignored/main.tf\nmissing/.terraform.lock.hcl\nmissing/main.tofu',
  );
  expect(estate.locked('missing', 'random')).toBe('3.9.0');
});

test('`tfwave lock` proposes lockfiles on a branch, and guesses no version', async () => {
  const files = {
    '.gitignore': '.terraform*\n',
    'exact/main.tf': PET + pinned('3.5.1'),
    'local/main.tf': PET + pinned('3.6.3'),
    'loose/main.tf': PET,
  };
  const estate = await Estate.create(lab.folder, lab.env, files);
  await estate.terraform('local', ['init']);
  await estate.commit({ 'local/main.tf': PET + pinned('~> 3.0') });
  const lock = async (...args: string[]) => {
    const { stdout, exitCode } = await lab.cli(['lock', ...args, '--json'], { cwd: estate.path });
    return { exitCode, ...JSON.parse(stdout) };
  };
  expect(await lock()).toMatchObject({
    exitCode: 2,
    roots: [
      { root: 'exact' },
      { root: 'local', providers: [{ known: 'local lockfile' }] },
      { root: 'loose', leftOut: expect.stringContaining('nothing says') },
    ],
  });
  expect(existsSync(join(estate.path, 'exact/.terraform.lock.hcl'))).toBe(false);
  await estate.git('merge', 'tfwave-lockfiles');
  await estate.git('branch', '--delete', 'tfwave-lockfiles');
  expect(await lock('loose', '--pin', 'hashicorp/random=3.5.1')).toMatchObject({
    exitCode: 0,
    ignored: ['loose/.terraform.lock.hcl'],
  });
  await estate.git('merge', 'tfwave-lockfiles');
  expect(['exact', 'local', 'loose'].map((root) => estate.locked(root, 'random'))).toEqual(['3.5.1', '3.6.3', '3.5.1']);
  await estate.terraform('loose', ['init', '-lockfile=readonly']);
});

test('a repository that commits its state and .terraform works, and a module upgrade among the fixes is flagged', async () => {
  const module = await Estate.create(lab.folder, lab.env, { 'main.tf': PET });
  for (const tag of ['v1', 'v2']) {
    await module.commit();
    await module.git('tag', tag);
  }
  const main = (tag: string) => `module "pets" {\n  source = "git::file://${module.path}?ref=${tag}"\n}\n`;
  const estate = await lab.estate({ random: '3.6.3' }, { plain: PET, dev: main('v1') }, { '.gitignore': 'modules/\n' });
  expect(await estate.git('ls-files', 'plain')).toMatch(/\.terraform\/providers[^]*terraform\.tfstate/);
  const plain = await lab.start(estate, upgrade('random', '3.9.0', 'plain'));
  expect((await plain.finish()).state).toBe('completed');

  await estate.git('switch', '--create', 'fixes');
  await estate.commit({ 'dev/main.tf': main('v2') });
  await estate.git('switch', 'main');
  const campaign = await lab.start(estate, upgrade('random', '3.9.0', 'dev', [], { change: { fixes: 'fixes' } }));
  expect(await campaign.causes()).toMatchObject([
    { needs: 'explanation', summary: expect.stringMatching(/also upgrade a module.*v1.*v2/) },
  ]);
});
