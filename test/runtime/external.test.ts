import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { findProgram } from '../../activities/toolchain/find-program.js';
import { connect } from '../../worker/connection.js';
import { freePort } from '../../worker/free-port.js';
import { ensureRunning } from '../../worker/launch.js';
import { readSettings } from '../../worker/settings.js';
import { sandbox } from './sandbox.js';

const box = await sandbox();
const server = await TestWorkflowEnvironment.createLocal({
  server: { namespace: 'upgrades', executable: { type: 'existing-path', path: findProgram('temporal', box.env)! } },
});
afterAll(() => box.remove().finally(() => server.teardown()));

const signers = join(box.folder, 'allowed_signers');
await writeFile(signers, '');
const shared = {
  TEMPORAL_ADDRESS: server.address,
  TEMPORAL_NAMESPACE: 'upgrades',
  TFWAVE_ALLOWED_SIGNERS: signers,
  TFWAVE_REPOSITORIES: box.folder,
};

test('a worker registers the search attributes, polls, and stops on SIGTERM', async () => {
  const worker = await box.foreground(['worker'], shared);
  const { customAttributes } = await server.connection.operatorService.listSearchAttributes({ namespace: 'upgrades' });
  expect(Object.keys(customAttributes)).toEqual(expect.arrayContaining(['TfwaveState', 'TfwaveWaitingFor']));
  const { checks } = await box.json(['doctor'], shared);
  expect(checks).toContainEqual(expect.objectContaining({ name: 'worker', status: 'ok' }));
  process.kill(worker.pid, 'SIGTERM');
  expect((await worker.ended).exitCode).toBe(0);
});

test.each([
  ['allowed-signers-missing', { TFWAVE_ALLOWED_SIGNERS: '' }],
  ['allowed-signers-missing', { TFWAVE_ALLOWED_SIGNERS: `${signers}.absent` }],
  ['repositories-missing', { TFWAVE_REPOSITORIES: ' , ' }],
  ['namespace-unusable', { TEMPORAL_NAMESPACE: 'absent' }],
  ['temporal-unreachable', { TEMPORAL_ADDRESS: `127.0.0.1:${await freePort()}` }],
  ['bad-temporal-config', { TEMPORAL_PROFILE: 'absent' }],
])('a worker refuses to start: %s', async (code, change) => {
  expect(await box.json(['worker'], { ...shared, ...change })).toMatchObject({ exitCode: 1, error: { code } });
});

test('a Temporal profile selects the server, and no embedded one is launched', async () => {
  const env = { ...box.env, TEMPORAL_CONFIG_FILE: join(box.folder, 'temporal.toml'), TEMPORAL_ADDRESS: '' };
  await writeFile(
    env.TEMPORAL_CONFIG_FILE,
    `[profile.default]\r\naddress = "${server.address}"\r\nnamespace = "upgrades"\r\n`,
  );
  const connection = await connect(readSettings(env));
  await connection.close();
  expect(connection).toMatchObject({ embedded: false, address: server.address });
  expect(connection.client.options.namespace).toBe('upgrades');
  expect(await ensureRunning(readSettings(env))).toEqual({ launched: false });
  expect(await box.json(['up'], env)).toMatchObject({ exitCode: 1, error: { code: 'external-server' } });
});

test('a broken profile is reported without its contents', async () => {
  const TEMPORAL_CONFIG_FILE = join(box.folder, 'broken.toml');
  await writeFile(TEMPORAL_CONFIG_FILE, '[profile.default]\napi_key = "planted-secret\n');
  const { stdout, stderr } = await box.run(['worker'], { TEMPORAL_CONFIG_FILE, TFWAVE_DEBUG: '1' });
  expect(stderr).toContain('bad-temporal-config');
  expect(stdout + stderr).not.toContain('planted-secret');
});
