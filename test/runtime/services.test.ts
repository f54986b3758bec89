import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { isPortFree } from '../../worker/free-port.js';
import { startMoto, startPostgres } from '../support/services.js';

test('moto serves S3 until it is stopped', async () => {
  const moto = await startMoto();
  const response = await fetch(`${moto.url}/bucket`, { method: 'PUT' }).finally(moto.stop);
  expect(response.status).toBe(200);
  expect(await isPortFree(moto.port)).toBe(true);
}, 600_000);

test('PostgreSQL answers until it is stopped', async () => {
  const postgres = await startPostgres();
  const { stdout } = await execa(postgres.psql, ['-XAtc', 'select 6 * 7', postgres.url]).finally(postgres.stop);
  expect(stdout).toBe('42');
  expect(await isPortFree(postgres.port)).toBe(true);
}, 600_000);
