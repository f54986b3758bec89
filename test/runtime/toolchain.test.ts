import { mkdir, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { cachedFolder } from '../../activities/toolchain/cache.js';
import { provideToolchain } from '../../activities/toolchain/provide-toolchain.js';
import { toolchain } from '../support/toolchain.js';

const scratch = await mkdtemp(join(tmpdir(), 'tfwave-toolchain-'));
afterAll(() => rm(scratch, { recursive: true }));

test.each(['terraform', 'tofu'])('%s sees the releases that were asked for, and no newer one', async (cli) => {
  await toolchain({ providers: { random: ['3.9.0'] } });
  const { env: base } = await toolchain();
  const { env } = await provideToolchain({
    tools: [],
    providers: { random: ['3.4.1', '3.6.3'] },
    env: { ...base, TF_CLI_CONFIG_FILE: undefined },
  });
  const cwd = await mkdtemp(join(scratch, 'root-'));
  await writeFile(join(cwd, 'main.tf'), 'resource "random_pet" "name" {}\n');
  await execa(cli, ['init'], { cwd, env, extendEnv: false });
  expect(await readFile(join(cwd, '.terraform.lock.hcl'), 'utf8')).toContain('"3.6.3"');
});

test("a user's configuration that serves the releases is used as it is", async () => {
  const providers = { random: ['3.6.3'] };
  const own = join(scratch, 'own.tfrc');
  await symlink((await toolchain({ providers })).env.TF_CLI_CONFIG_FILE!, own);
  const { env } = await provideToolchain({ tools: [], providers, env: { TF_CLI_CONFIG_FILE: own, PATH: '' } });
  expect(env.TF_CLI_CONFIG_FILE).toBe(own);
});

test('a tool that cannot be had is named, with the command that installs it', async () => {
  await expect(provideToolchain({ tools: ['tofu'], env: { PATH: '', XDG_CACHE_HOME: scratch } })).rejects.toMatchObject(
    {
      code: 'tool-missing',
      message: expect.stringMatching(/tofu[^]*micromamba is not on PATH/),
      next: expect.stringContaining('brew install opentofu'),
    },
  );
});

test('a cache entry is filled once by concurrent callers, and again after an interruption', async () => {
  const env = { XDG_CACHE_HOME: scratch };
  let fills = 0;
  const fill = async (folder) => {
    await mkdir(folder);
    if (++fills === 1) throw new Error('interrupted');
  };
  await expect(cachedFolder('entry', env, fill)).rejects.toThrow('interrupted');
  await Promise.all([1, 2, 3, 4].map(() => cachedFolder('entry', env, fill)));
  expect(fills).toBe(2);
});
