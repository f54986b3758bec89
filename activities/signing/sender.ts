import { existsSync } from 'node:fs';
import { type Decision, readDecision } from '../../domain/campaign/decision-schema.js';
import { signedText } from '../../domain/campaign/signed-text.js';
import type { Person } from '../../domain/campaign/state.js';
import { TfwaveError } from '../../domain/errors.js';
import { shortened } from '../../domain/wording.js';
import type { Host } from '../host.js';
import { verifyText } from './ssh-signature.js';
import { requireVoucher } from './vouchers.js';

interface Message {
  by: string;
  signature?: string | undefined;
}

/** Who sent a message. With an allowed-signers file on the worker, that must be proven. */
export async function senderOf(
  host: Host,
  to: { id: string; nonce?: string },
  kind: string,
  message: Message,
): Promise<Person> {
  const { path, required } = host.allowedSigners;
  const { by, signature } = message;
  if (!required && !existsSync(path)) {
    requireVoucher(host.home, to, kind, message);
    return { name: by };
  }
  if (!signature) {
    throw new TfwaveError(
      'unsigned',
      `The ${kind} is not signed, and this worker acts only on signed requests.`,
      'Set TFWAVE_SIGNING_KEY to your SSH key.',
    );
  }
  const verification = await verifyText(signedText(to, kind, message), signature, {
    allowedSigners: path,
    principal: by,
  });
  if (verification.ok) return { name: by, key: verification.fingerprint };
  throw new TfwaveError(
    'bad-signature',
    `The ${kind} is refused: ${verification.reason}.`,
    "Check TFWAVE_USER and TFWAVE_SIGNING_KEY against the worker's allowed-signers file.",
  );
}

export type Identified = { requestId: string; by: Person } & (
  | { decision: Decision; refusal?: undefined }
  | { decision?: undefined; refusal: string }
);

const LONGEST_CLAIM = 128;

/** Anyone who reaches Temporal can send anything, so a bad signal is an answer here and never an error. */
export async function identify(
  host: Host,
  { id, nonce, kind, payload }: { id: string; nonce: string; kind: string; payload: unknown },
): Promise<Identified> {
  try {
    const decision = readDecision(kind, payload);
    return {
      requestId: decision.requestId,
      by: await senderOf(host, { id, nonce }, kind, payload as Message),
      decision,
    };
  } catch (error) {
    if (!(error instanceof TfwaveError)) throw error;
    const claim = (key: string) => {
      const value = (payload as Record<string, unknown> | null | undefined)?.[key];
      return typeof value === 'string' ? shortened(value, LONGEST_CLAIM) : 'unknown';
    };
    return {
      requestId: claim('requestId'),
      by: { name: claim('by') },
      refusal: `${shortened(error.message, 1000)} ${error.next}`,
    };
  }
}
