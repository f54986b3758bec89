import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import type { DataConverter, Payload } from '@temporalio/common';

/** Smaller payloads stay plain JSON, which the `temporal` CLI and the web UI can read and write. */
const COMPRESS_ABOVE_BYTES = 4096;
const MAX_EXPANDED_BYTES = 64 * 2 ** 20;
const GZIP = 'binary/gzip';

async function compress(payload: Payload): Promise<Payload> {
  const { encoding, ...metadata } = payload.metadata ?? {};
  if (!encoding || !payload.data || payload.data.length <= COMPRESS_ABOVE_BYTES) return payload;
  return {
    metadata: { ...metadata, encoding: Buffer.from(GZIP), innerEncoding: encoding },
    data: await promisify(gzip)(payload.data),
  };
}

async function expand(payload: Payload): Promise<Payload> {
  const { encoding, innerEncoding, ...metadata } = payload.metadata ?? {};
  if (!encoding || !innerEncoding || !payload.data || Buffer.from(encoding).toString() !== GZIP) return payload;
  try {
    const data = await promisify(gunzip)(payload.data, { maxOutputLength: MAX_EXPANDED_BYTES });
    return { metadata: { ...metadata, encoding: innerEncoding }, data };
  } catch {
    // Throwing would fail every task of the workflow that was sent this. As raw bytes, it is refused like any bad input.
    return { metadata: { encoding: Buffer.from('binary/plain') }, data: payload.data };
  }
}

export const dataConverter: DataConverter = {
  payloadCodecs: [
    {
      encode: (payloads) => Promise.all(payloads.map(compress)),
      decode: (payloads) => Promise.all(payloads.map(expand)),
    },
  ],
};
