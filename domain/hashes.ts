import { createHash, createHmac } from 'node:crypto';
import { canonical, type Value } from './plan/value.js';

export const sha256 = (content: string | Uint8Array): string => createHash('sha256').update(content).digest('hex');

/** The same text for the same data, whatever the order of its keys. */
export const canonicalJson = (data: unknown): string => canonical(JSON.parse(JSON.stringify(data)) as Value);

/** Secrets count in it, but cannot be guessed from it. */
export const keyedHash = (key: string, data: unknown): string =>
  createHmac('sha256', key).update(canonicalJson(data)).digest('hex');
