import { z } from 'zod';
import { TfwaveError } from '../errors.js';

const name = z.string().trim().min(1).max(512);
const reason = z.string().trim().min(1).max(2000);
const causes = z.array(name).min(1).max(5000);

const envelope = z.strictObject({ requestId: name.max(128), by: name, signature: z.string().max(16_384).optional() });
const answer = envelope.extend({ answers: name });

/** The payload of each signal, by the signal's name. docs/signals.md follows this. */
const payloads = {
  explain: answer.extend({ causes, reason, allowBlocked: z.boolean().optional() }),
  withdraw: envelope.extend({ causes }),
  approve: envelope.extend({ digest: name, answers: name.optional(), reason: reason.optional() }),
  reject: answer.extend({ reason }),
  pause: envelope.extend({ reason: reason.optional() }),
  resume: envelope.extend({ answers: name.optional() }),
  resolve: answer.extend({ stack: name, outcome: z.enum(['applied', 'replan']), reason: reason.optional() }),
  skip: answer.extend({ stack: name, reason }),
  rollback: envelope.extend({ reason, wave: name.optional(), stack: name.optional() }),
  abort: envelope.extend({ reason: reason.optional() }),
  amend: answer.extend({ contract: z.unknown(), fixesCommit: name.optional(), reason: reason.optional() }),
};

export type DecisionKind = keyof typeof payloads;
export type Payload<Kind extends DecisionKind> = z.output<(typeof payloads)[Kind]>;
export type Decision<Kind extends DecisionKind = DecisionKind> = { [K in Kind]: { kind: K } & Payload<K> }[Kind];

export function readDecision(kind: string, payload: unknown): Decision {
  if (!Object.hasOwn(payloads, kind)) {
    throw new TfwaveError(
      'bad-signal',
      'There is no such signal.',
      `Send one of: ${Object.keys(payloads).join(', ')}.`,
    );
  }
  const parsed = payloads[kind as DecisionKind].safeParse(payload);
  if (parsed.success) return { kind, ...parsed.data } as Decision;
  const faults = parsed.error.issues
    .slice(0, 5)
    .map(({ path, message }) => `${path.join('.') || 'payload'}: ${message}`);
  throw new TfwaveError('bad-signal', `The ${kind} is malformed (${faults.join('; ')}).`, 'See docs/signals.md.');
}
