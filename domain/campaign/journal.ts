import type { Decision } from './decision-schema.js';

/** One line of a campaign's record: every decision, accepted or refused, and every turn that the runbook takes. */
export type JournalEvent =
  | {
      type: 'decision';
      kind: string;
      requestId: string;
      by: string;
      /** The fingerprint of the key whose signature was verified. */
      key?: string | undefined;
      accepted: boolean;
      message: string;
      reason?: string | undefined;
      /** Of the gate that was open. */
      digest?: string | undefined;
      /** Absent when the signal was malformed or its signature did not hold. */
      decision?: Decision | undefined;
    }
  | {
      type: 'started' | 'gate-opened' | 'merge-due' | 'merged' | 'paused' | 'overdue' | 'amended' | 'ended';
      message: string;
      digest?: string | undefined;
      /** Of the gate that opened. */
      wave?: string | undefined;
    };

export type JournalEntry = JournalEvent & { at: string };
