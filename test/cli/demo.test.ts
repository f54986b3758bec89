import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { holderOf } from '../../worker/process-lock.js';
import { CLI, until } from '../support/lab.js';
import { toolchain } from '../support/toolchain.js';

let folder: string;
beforeEach(async () => void (folder = await mkdtemp(join(tmpdir(), 'tfwave-test-'))));
afterEach(() => rm(folder, { recursive: true, force: true }));

/** With settings that would break the demo if it used them. */
async function demoOptions() {
  const { env } = await toolchain();
  const own = {
    TEMPORAL_ADDRESS: '127.0.0.1:1',
    TFWAVE_HOME: join(folder, 'own-home'),
    TFWAVE_SIGNING_KEY: join(folder, 'no-key'),
    TF_WORKSPACE: 'elsewhere',
  };
  return { env: { ...env, ...own, TMPDIR: folder }, extendEnv: false, reject: false } as const;
}

test('the demo completes, shows its three findings, and leaves nothing behind', async () => {
  const { exitCode, stdout, stderr } = await execa(
    process.execPath,
    [CLI, 'demo', '--yes', '--json'],
    await demoOptions(),
  );
  expect(JSON.parse(stdout)).toMatchObject({ state: 'completed', counts: { merged: 4, skipped: 1 } });
  expect(exitCode).toBe(0);
  expect(stderr).toContain('drift, 1 object in 1 stack');
  expect(stderr).toContain('upgrade, 3 objects in 3 stacks');
  expect(stderr).toMatch(/random_password\.master +replaced/);
  expect(await readdir(folder)).toEqual([]);
}, 300_000);

test('Ctrl-C stops its server and removes its folder', async () => {
  const demo = execa(process.execPath, [CLI, 'demo', '--yes'], await demoOptions());
  for await (const line of demo.iterable({ preserveNewlines: false })) {
    if (!line.startsWith('Started demo')) continue;
    const scratch = (await readdir(folder)).find((name) => name.startsWith('tfwave-demo-'))!;
    const { pid } = (await holderOf(join(folder, scratch, 'home'), 'server'))!;
    demo.kill('SIGINT');
    await until('the server has ended', async () => (await execa({ reject: false })`kill -0 ${pid!}`).failed);
  }
  expect((await demo).exitCode).toBe(130);
  expect(await readdir(folder)).toEqual([]);
}, 300_000);

test('without a terminal it asks for --yes', async () => {
  const { exitCode, stderr } = await execa(process.execPath, [CLI, 'demo'], await demoOptions());
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('tfwave demo --yes')]);
});
