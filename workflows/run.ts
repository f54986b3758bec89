import { ActivityFailure, CancellationScope, condition, isCancellation, log, workflowInfo } from '@temporalio/workflow';
import { encodeRows, headlineOf } from '../domain/campaign/headline.js';
import type { JournalEvent } from '../domain/campaign/journal.js';
import type { CampaignState, Ref, Wait, WaitSubject } from '../domain/campaign/state.js';
import { announcement, openWait, reminder } from '../domain/campaign/waits.js';
import { record } from './activities.js';
import type { Receipt } from './messages.js';
import { createPublisher } from './publisher.js';

/** Leaves room, below Temporal's warning at 10,240 events, for the work in flight to finish. */
const MOST_EVENTS = 6000;
const MOST_RECEIPTS = 50;

/** Unwinds the runbook. It starts again from the top, and passes over whatever the state shows as done. */
export class Interrupted extends Error {}

/** One run of a campaign: its state, and the ways in which the runbook waits and gives way to decisions. */
export class Run {
  private working = false;
  private redirected = false;
  private unpublished = true;
  private readonly readOnlyWork = new Set<CancellationScope>();
  private readonly write = createPublisher();

  constructor(
    readonly state: CampaignState,
    private readonly desk: { isClear: boolean },
    public receipts: Receipt[] = [],
  ) {}

  get campaign(): { id: string; frozen: Ref } {
    return { id: this.state.id, frozen: this.state.frozen };
  }

  get historyIsLong(): boolean {
    return workflowInfo().historyLength > MOST_EVENTS || workflowInfo().continueAsNewSuggested;
  }

  get mustStop(): boolean {
    return this.redirected || this.historyIsLong;
  }

  /** Work from before the last decision is still running. */
  get draining(): boolean {
    return this.working && this.redirected;
  }

  /** Runs `work` until it ends or a decision redirects the campaign. */
  async attempt(work: () => Promise<void>): Promise<void> {
    this.redirected = false;
    this.working = true;
    try {
      await work();
    } catch (error) {
      if (!(error instanceof Interrupted)) throw error;
    } finally {
      this.working = false;
      this.state.delay = undefined;
      this.publish();
    }
  }

  redirect(): void {
    this.redirected = true;
    for (const scope of this.readOnlyWork) scope.cancel();
  }

  checkpoint(): void {
    if (this.mustStop) throw new Interrupted();
  }

  /** A checkpoint, once every decision that has arrived is ruled on. */
  async hearEveryone(): Promise<void> {
    await condition(() => this.desk.isClear || this.mustStop);
    this.checkpoint();
  }

  /** Work that a redirection may cancel. An apply never is. */
  async readOnly<T>(work: () => Promise<T>): Promise<T> {
    this.checkpoint();
    const scope = new CancellationScope();
    this.readOnlyWork.add(scope);
    try {
      return await scope.run(work);
    } catch (error) {
      // Cancelled work is not retried, so it may also end on a passing fault, or on the timeout of a dead worker.
      throw this.redirected && (isCancellation(error) || error instanceof ActivityFailure) ? new Interrupted() : error;
    } finally {
      this.readOnlyWork.delete(scope);
    }
  }

  /** Waits until `until`, with no person needed. */
  async delay(until: number, reason: string): Promise<void> {
    this.checkpoint();
    this.state.delay = { until, reason };
    this.publish();
    await this.sleepUntil(until);
    this.state.delay = undefined;
  }

  async sleepUntil(until: number): Promise<void> {
    if (until > Date.now()) await condition(() => this.mustStop, until - Date.now());
    this.checkpoint();
  }

  /** Stops for the operator. The runbook starts again once the pause is answered. */
  pause(reason: string): never {
    this.checkpoint();
    openWait(this.state, { kind: 'operator', reason }, Date.now());
    throw new Interrupted();
  }

  /** Waits for a person, or until `isOver`. Silence only ever brings a reminder. */
  async waitFor(subject: WaitSubject, isOver: () => boolean = () => false): Promise<void> {
    this.checkpoint();
    await this.attend(openWait(this.state, subject, Date.now()), () => this.mustStop || isOver());
    this.checkpoint();
  }

  async attend(wait: Wait, isOver: () => boolean): Promise<void> {
    const { state } = this;
    const ended = () => state.wait !== wait || isOver();
    this.publish();
    if (!wait.announced) {
      wait.announced = true;
      await this.note(announcement(wait));
    }
    while (!ended() && !(await condition(ended, Math.max(1, wait.remindAt - Date.now())))) {
      const event = reminder(state, wait, Date.now());
      log.warn(event.message, { campaign: state.id });
      await this.note(event);
      this.publish();
    }
  }

  async note(event: JournalEvent): Promise<void> {
    const { id, journalLength } = this.state;
    this.state.journalLength += 1;
    await record({ id, index: journalLength, entry: { ...event, at: new Date().toISOString() } });
  }

  answer(receipt: Receipt): void {
    const others = this.receipts.filter(({ requestId }) => requestId !== receipt.requestId);
    this.receipts = [...others, receipt].slice(-MOST_RECEIPTS);
    this.publish();
  }

  publish(): void {
    this.unpublished = true;
  }

  /** Changes within one workflow task become one write. */
  async keepPublishing(): Promise<never> {
    for (;;) {
      await condition(() => this.unpublished);
      this.publishNow();
    }
  }

  publishNow(): void {
    this.unpublished = false;
    const { state, receipts } = this;
    const headline = headlineOf(state, this.draining);
    this.write({ headline, rows: encodeRows(state.stacks), explanations: state.explanations, receipts });
  }
}
