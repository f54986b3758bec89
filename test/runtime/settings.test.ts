import { resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { defaultPayloadConverter } from '@temporalio/common';
import fc from 'fast-check';
import { dataConverter } from '../../worker/data-converter.js';
import { readSettings } from '../../worker/settings.js';
import { trustOf } from '../../worker/trust.js';

test.each([
  [{}, '/home/ops/.local/share/tfwave'],
  [{ XDG_DATA_HOME: '/data', TFWAVE_HOME: '' }, '/data/tfwave'],
  [{ XDG_DATA_HOME: 'relative' }, '/home/ops/.local/share/tfwave'],
  [{ TFWAVE_HOME: '~/waves' }, '/home/ops/waves'],
  [{ TFWAVE_HOME: 'waves' }, resolve('waves')],
])('with %j the home is %s', (env, home) => {
  expect(readSettings({ HOME: '/home/ops', ...env }).home).toBe(home);
});

test.each(['0', '-1', '1.5', 'many', '100000'])('TFWAVE_PARALLEL=%s is refused', (TFWAVE_PARALLEL) => {
  expect(() => readSettings({ TFWAVE_PARALLEL })).toThrow('TFWAVE_PARALLEL');
});

test('the embedded worker watches for a signers file, and insists on one that is named', () => {
  const embedded = (env) => trustOf(readSettings({ TFWAVE_HOME: '/absent', ...env }), { embedded: true });
  expect(embedded({}).allowedSigners).toEqual({ path: '/absent/allowed_signers', required: false });
  expect(() => embedded({ TFWAVE_ALLOWED_SIGNERS: '/absent/signers' })).toThrow('allowed-signers');
});

const codec = dataConverter.payloadCodecs![0]!;

test('small payloads stay plain JSON, and large ones come back whole', async () => {
  await fc.assert(
    fc.asyncProperty(fc.jsonValue(), fc.nat(3000), async (value, copies) => {
      const payload = defaultPayloadConverter.toPayload(Array(copies).fill(value));
      const [sent] = await codec.encode([payload]);
      expect(sent === payload).toBe(payload.data!.length <= 4096);
      const [received] = await codec.decode([sent!]);
      expect(defaultPayloadConverter.fromPayload(received!)).toEqual(defaultPayloadConverter.fromPayload(payload));
    }),
    { seed: 1, numRuns: 40 },
  );
});

test.each([
  ['corrupt', Buffer.from('not gzip')],
  ['oversized', gzipSync(Buffer.alloc(65 * 2 ** 20))],
])('a payload that is %s arrives as raw bytes', async (_, data) => {
  const metadata = { encoding: Buffer.from('binary/gzip'), innerEncoding: Buffer.from('json/plain') };
  const [received] = await codec.decode([{ metadata, data }]);
  expect(defaultPayloadConverter.fromPayload<Uint8Array>(received!).length).toBe(data.length);
});
