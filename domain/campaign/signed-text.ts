import { canonicalJson } from '../hashes.js';

/** What a signature covers: one message, of one kind, to one campaign. A start has no nonce yet. */
export const signedText = (to: { id: string; nonce?: string }, kind: string, payload: object): string =>
  canonicalJson({ campaign: to.id, nonce: to.nonce, kind, payload: { ...payload, signature: undefined } });
