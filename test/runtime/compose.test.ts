import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { programFor } from '../support/services.js';

const compose = await programFor('docker-compose', ['docker-compose'], process.env);
const settings = {
  POSTGRES_PASSWORD: 'chosen',
  TFWAVE_REPOSITORY: '/srv/infra',
  TFWAVE_ALLOWED_SIGNERS: '/srv/signers',
};
const file = join(import.meta.dirname, '../../docker-compose.yml');
const resolveWith = (env) =>
  execa(compose, ['-f', file, '--env-file', '/dev/null', 'config', '--format', 'json'], { env, reject: false });

test('the compose file is valid, and publishes ports on loopback alone', async () => {
  const { services } = JSON.parse((await resolveWith(settings)).stdout);
  const ports = Object.values(services).flatMap((service) => service.ports ?? []);
  expect(ports.map(({ host_ip, published }) => `${host_ip}:${published}`)).toEqual([
    '127.0.0.1:7233',
    '127.0.0.1:8080',
  ]);
  expect(services.worker.environment.TFWAVE_REPOSITORIES).toBe('/srv/infra');
});

test.each(Object.keys(settings))('%s has no default', async (name) => {
  expect(await resolveWith({ ...settings, [name]: '' })).toMatchObject({
    failed: true,
    stderr: expect.stringContaining(name),
  });
});
