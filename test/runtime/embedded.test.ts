import { mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { connect } from '../../worker/connection.js';
import { readSettings } from '../../worker/settings.js';
import { eventually, sandbox } from './sandbox.js';

let box: Awaited<ReturnType<typeof sandbox>>;
beforeEach(async () => {
  box = await sandbox();
});
afterEach(() => box.remove());

const remember = (memo) =>
  box.withClient((client) => client.workflow.start('kept', { workflowId: 'kept', taskQueue: 'unserved', memo }));
const recall = () => box.withClient(async (client) => (await client.workflow.getHandle('kept').describe()).memo);

test('up serves a private home until Ctrl-C, and a second up is refused', async () => {
  const up = await box.foreground(['up']);
  expect(up.address).toMatch(/^127\.0\.0\.1:\d+$/);
  expect((await stat(box.home)).mode & 0o777).toBe(0o700);
  expect((await stat(join(box.home, 'temporal.db'))).size).toBeGreaterThan(0);
  const { config } = await box.withClient((client) =>
    client.workflowService.describeNamespace({ namespace: 'default' }),
  );
  expect(Number(config.workflowExecutionRetentionTtl.seconds)).toBeGreaterThan(365 * 24 * 3600);

  expect(await box.json(['up'])).toMatchObject({ exitCode: 1, error: { code: 'already-running' } });
  expect(await box.json(['doctor'])).toMatchObject({ exitCode: 0, ok: true });

  process.kill(-up.pid, 'SIGINT');
  expect((await up.ended).exitCode).toBe(0);
  expect(await box.pidOf('server')).toBeUndefined();
  await expect(connect(readSettings(box.env))).rejects.toMatchObject({
    code: 'not-running',
    next: 'tfwave up --detach',
  });
});

test('nothing is lost when the server, the worker or both are killed', async () => {
  const first = await box.json(['up', '--detach']);
  const memo = { small: 'plain', large: 'compressed '.repeat(1000) };
  await remember(memo);

  const killed = await box.pidOf('server');
  process.kill(killed!, 'SIGKILL');
  const restarted = await eventually(() => box.pidOf('server').then((pid) => pid !== killed && pid));
  expect(await eventually(() => recall().catch(() => undefined))).toEqual(memo);

  process.kill(first.pid, 'SIGKILL');
  const second = await box.json(['up', '--detach']);
  expect(second).toMatchObject({ launched: true, address: first.address });
  expect(await box.pidOf('server')).toBe(restarted);

  // An adopted server is watched like any other.
  process.kill(restarted as number, 'SIGKILL');
  const own = await eventually(() => box.pidOf('server').then((pid) => pid !== restarted && pid));
  process.kill(-second.pid, 'SIGKILL');
  await box.foreground(['up']);
  expect(await box.pidOf('server')).not.toBe(own);
  expect(await recall()).toEqual(memo);
});

test('a kill while the database is being created does not spoil the home', async () => {
  const cutShort = join(box.folder, 'temporal');
  await writeFile(cutShort, '#!/bin/sh\n: > temporal.db\nkill -KILL 0\n', { mode: 0o755 });
  expect((await box.run(['up'], { PATH: box.folder })).signal).toBe('SIGKILL');
  expect(await box.json(['up', '--detach'])).toMatchObject({ exitCode: 0, launched: true });
});

test('of several launches at once, one launches and all find it', async () => {
  const answers = await Promise.all([1, 2, 3, 4].map(() => box.json(['up', '--detach'])));
  expect(answers.map(({ exitCode }) => exitCode)).toEqual([0, 0, 0, 0]);
  expect(answers.filter(({ launched }) => launched)).toHaveLength(1);
  expect(new Set(answers.map(({ pid, address }) => `${pid} ${address}`)).size).toBe(1);

  expect(await box.json(['down'])).toEqual({ exitCode: 0, stopped: true });
  expect([await box.pidOf('up'), await box.pidOf('server')]).toEqual([undefined, undefined]);
});

test('a port that someone else took meanwhile is left to them, and down stops an orphaned server', async () => {
  const stranger = createServer();
  await new Promise((listening) => stranger.listen(0, '127.0.0.1', listening));
  const { port } = stranger.address();
  await mkdir(box.home);
  await writeFile(join(box.home, 'port'), `${port}\n`);
  const up = await box.json(['up', '--detach']).finally(() => stranger.close());
  expect(up.address).toBe(`127.0.0.1:${Number(await readFile(join(box.home, 'port'), 'utf8'))}`);
  expect(up.address).not.toBe(`127.0.0.1:${port}`);

  process.kill(up.pid, 'SIGKILL');
  const { checks } = await box.json(['doctor']);
  expect(checks).toContainEqual(
    expect.objectContaining({ name: 'worker', status: 'fail', next: 'tfwave up --detach' }),
  );
  expect(await box.json(['down'])).toEqual({ exitCode: 0, stopped: true });
  expect(await box.pidOf('server')).toBeUndefined();
});

test('down leaves alone a process that has inherited a recorded pid', async () => {
  const bystander = execa('sleep', ['60'], { reject: false });
  await mkdir(box.home);
  for (const role of ['up', 'server']) await writeFile(join(box.home, `${role}.lock`), `{"pid":${bystander.pid}}\n`);
  const answers = await Promise.all([1, 2, 3].map(() => box.json(['down'])));
  bystander.kill('SIGUSR2');
  expect(answers.map(({ stopped }) => stopped)).toEqual([false, false, false]);
  expect((await bystander).signal).toBe('SIGUSR2');
});

test.each(['up', 'up --detach'])('%s names a missing temporal', async (command) => {
  expect(await box.json(command.split(' '), { PATH: box.folder })).toMatchObject({
    exitCode: 1,
    error: { code: 'tool-missing', next: expect.stringContaining('brew install temporal') },
  });
});

test('a server that cannot start says why, and leaves nothing running', async () => {
  await mkdir(box.home);
  await writeFile(join(box.home, 'temporal.db'), 'not a database '.repeat(500));
  expect(await box.json(['up', '--detach'])).toMatchObject({
    exitCode: 1,
    error: { code: 'server-failed', message: expect.stringContaining('not a database') },
  });
  expect([await box.pidOf('up'), await box.pidOf('server')]).toEqual([undefined, undefined]);
});
