import { describe, expect, test } from '@jest/globals';
import { faultOf } from '../../domain/terraform/faults.js';
import { diagnosticsOf, readStream } from '../../domain/terraform/output.js';
import { captured, ENGINES } from './captured.js';

describe.each(ENGINES)('%s', (engine) => {
  test.each([
    ['locked', 'lock'],
    ['init-refused', 'passing'],
    ['init-no-credentials', 'credentials'],
    ['init-no-release', 'configuration'],
    ['init-syntax', 'configuration'],
    ['plan-invalid', 'configuration'],
  ])('%s is a fault of the kind %s', (name, fault) => {
    const diagnostics = diagnosticsOf(readStream(captured(engine, name)));
    expect(diagnostics).not.toEqual([]);
    expect(faultOf(diagnostics)).toBe(fault);
  });
});

const LOCK = 'Error acquiring the state lock';

// Only `configuration` is blamed on a provider, and only `lock` and `passing` are retried.
test.each([
  [LOCK, 'operation error S3: PutObject, https response error StatusCode: 400, api error ExpiredToken', 'credentials'],
  [LOCK, 'operation error S3: PutObject, https response error StatusCode: 412, api error PreconditionFailed', 'lock'],
  [LOCK, 'open terraform.tfstate: no space left on device', 'environment'],
  ['pq: the database system is starting up', '', 'passing'],
  ['Error loading state', 'driver: bad connection', 'passing'],
  ['Error loading state', 'unsupported checkable object kind "var"', 'configuration'],
  ['Failed to get existing workspaces', 'S3 bucket "states" does not exist.', 'environment'],
  ['reading the queue', 'x509: certificate signed by unknown authority', 'environment'],
  ['Failed to load plugin schemas', 'Unrecognized remote plugin message', 'environment'],
  ['reading the queue', 'connection\nrefused', 'passing'],
  [
    'Resource instance managed by newer provider version',
    'The current state of random_password.admin was created by a newer provider',
    'configuration',
  ],
])('%s: %s', (summary, detail, fault) => {
  expect(faultOf([{ severity: 'error', summary, detail }])).toBe(fault);
});

test('a warning decides nothing', () => {
  const warning = { severity: 'warning', summary: 'AccessDenied', detail: '' } as const;
  expect(faultOf([warning, { severity: 'error', summary: 'Unsupported argument', detail: '' }])).toBe('configuration');
});
