import type { View, ViewName } from '../activities/evidence/views.js';
import {
  decodeRows,
  type GateHeadline,
  type Headline,
  type StackRow,
  type StackState,
} from '../domain/campaign/headline.js';
import { TfwaveError } from '../domain/errors.js';
import { pollersOf } from '../worker/pollers.js';
import { holderOf } from '../worker/process-lock.js';
import { externalTarget } from '../worker/target.js';
import type { CampaignMemo } from '../workflows/messages.js';
import { readEvidence } from './evidence-reader.js';
import type { Link } from './link.js';
import { type Guidance, guidanceFor } from './next-steps.js';
import { asTfwaveError, type Published } from './published.js';

export type Roster = View<'roster'>;

export type StackStatus = Roster['stacks'][number] &
  StackRow & {
    /** What the worker is doing with it at this moment. */
    step?: string | undefined;
    /** The passing fault that this step is being retried for. */
    retrying?: string | undefined;
    problem?: string | undefined;
  };

/** One campaign in a list. It needs no worker and no evidence. */
export interface CampaignSummary extends Headline, Guidance {
  counts: Partial<Record<StackState, number>>;
}

export interface CampaignStatus extends CampaignSummary {
  gate: (GateHeadline & Partial<View<'gate'>>) | null;
  /** Null, with `stacks` empty, when the evidence is on a worker that does not answer. */
  campaign: Omit<Roster, 'stacks'> | null;
  stacks: StackStatus[];
  appliedUnmerged: string[];
  /** While it waits and once it has ended: what the campaign did to each stack that was turned back. */
  turnedBack: View<'footprints'>;
  /** Set when it has not ended and no worker is there: the kind of server that lacks one. */
  noWorker: 'embedded' | 'external' | null;
}

/** On-call must get the headline quickly when the worker is down. */
const STATUS_PATIENCE_MS = 3000;
const WORKER_CHECK_MS = 2000;

const isTurnedBack = ({ turnedBack, state }: StackRow) => turnedBack && state !== 'skipped';

export function summaryOf({ headline, rows }: CampaignMemo): CampaignSummary {
  const counts: CampaignSummary['counts'] = {};
  for (const { state } of decodeRows(rows)) counts[state] = (counts[state] ?? 0) + 1;
  return { ...headline, counts, ...guidanceFor(headline) };
}

/** Joins the memo with the evidence that it refers to. That evidence never changes, so each part is read once. */
export class StatusReader {
  private readonly known = new Map<string, { key: string; view: unknown }>();
  private lastCheck: { at: number; missing: CampaignStatus['noWorker'] } | undefined;

  constructor(private readonly link: Link) {}

  async statusOf(memo: CampaignMemo, working: Published['working']): Promise<CampaignStatus> {
    const summary = summaryOf(memo);
    const { gate } = summary;
    const campaign = { id: summary.id, frozen: summary.frozen };
    const isOpen = summary.state === 'running' || summary.state === 'waiting';
    const [roster, gateView, noWorker] = await Promise.all([
      this.read({ campaign, view: 'roster', arguments: {} }),
      gate?.review && !gate.amendment
        ? this.read({
            campaign,
            view: 'gate',
            arguments: { wave: gate.wave, review: gate.review, previous: gate.previous },
          })
        : undefined,
      isOpen ? this.missingWorker() : null,
    ]);
    const rows = decodeRows(memo.rows);
    const steps = new Map(working.map(({ stack, ...step }) => [stack, step]));
    const problems = new Map(summary.problems.map(({ stack, message }) => [stack, message]));
    const { stacks: named = [], ...about } = roster ?? {};
    const stacks = named.flatMap((stack, index) => {
      const row = rows[index];
      return row ? [{ ...stack, ...row, ...steps.get(stack.name), problem: problems.get(stack.name) }] : [];
    });
    const back = summary.state === 'running' ? [] : stacks.filter(isTurnedBack).map(({ name }) => name);
    const status = {
      ...summary,
      gate: gate && { ...gate, ...gateView },
      campaign: roster ? (about as Omit<Roster, 'stacks'>) : null,
      stacks,
      appliedUnmerged: stacks.filter(({ appliedUnmerged }) => appliedUnmerged).map(({ name }) => name),
      turnedBack:
        back.length > 0 ? ((await this.ask({ campaign, view: 'footprints', arguments: { stacks: back } })) ?? []) : [],
      noWorker,
    };
    return { ...status, ...guidanceFor(status) };
  }

  async missingWorker(): Promise<CampaignStatus['noWorker']> {
    if (this.lastCheck && Date.now() - this.lastCheck.at < WORKER_CHECK_MS) return this.lastCheck.missing;
    const { settings } = this.link;
    const server = externalTarget(settings) ? 'external' : 'embedded';
    // The lock tells at once what the server's list of pollers tells only after a minute.
    const isThere =
      server === 'embedded'
        ? (await holderOf(settings.home, 'up')) !== undefined
        : await pollersOf(await this.link.client(), settings.taskQueue).then(
            (pollers) => pollers.length > 0,
            (error: unknown) => Promise.reject(asTfwaveError(error)),
          );
    this.lastCheck = { at: Date.now(), missing: isThere ? null : server };
    return this.lastCheck.missing;
  }

  private async read<Name extends 'roster' | 'gate'>(
    request: Parameters<typeof readEvidence<Name>>[1],
  ): Promise<View<Name> | undefined> {
    const [slot, key] = [`${request.campaign.id} ${request.view}`, JSON.stringify(request)];
    const known = this.known.get(slot);
    if (known?.key === key) return known.view as View<Name>;
    const view = await this.ask(request);
    if (view) this.known.set(slot, { key, view });
    return view;
  }

  private async ask<Name extends ViewName>(
    request: Parameters<typeof readEvidence<Name>>[1],
  ): Promise<View<Name> | undefined> {
    try {
      return await readEvidence(this.link, request, STATUS_PATIENCE_MS);
    } catch (error) {
      if (error instanceof TfwaveError && error.code === 'no-worker') return undefined;
      throw error;
    }
  }
}
