import { setTimeout as sleep } from 'node:timers/promises';
import type { Bundle, Verification } from '../activities/evidence/bundle.js';
import type { Footprint } from '../activities/evidence/footprint.js';
import type { Pruned } from '../activities/evidence/prune.js';
import type { PlanSide, View, ViewArguments, ViewName } from '../activities/evidence/views.js';
import type { DecisionKind } from '../domain/campaign/decision-schema.js';
import { type RollbackTarget, rollbackScope } from '../domain/campaign/rollback-scope.js';
import { type Explanation, ROLLBACK_GATE } from '../domain/campaign/state.js';
import type { Cause } from '../domain/causes/cause.js';
import { TfwaveError } from '../domain/errors.js';
import { listed } from '../domain/wording.js';
import { readSettings } from '../worker/settings.js';
import { CAMPAIGN_WORKFLOW, type CampaignMemo } from '../workflows/messages.js';
import { campaignsOnDisk, isNotRunning, isRunning } from './census.js';
import type { DecisionFields, DecisionResult } from './decisions.js';
import { readEvidence } from './evidence-reader.js';
import type { Hold } from './held.js';
import { Link, WORKER_PATIENCE_MS } from './link.js';
import { asTfwaveError, memoOf, readPublished } from './published.js';
import type { Started, StartOptions } from './start.js';
import { type CampaignStatus, type CampaignSummary, type StackStatus, StatusReader, summaryOf } from './status.js';
import { type WaitOptions, watch } from './watch.js';

export interface ExplainedCause extends Cause {
  explanation: Pick<Explanation, 'by' | 'reason' | 'allowBlocked'> | null;
}

export type Causes = Omit<View<'causes'>, 'causes'> & { causes: ExplainedCause[] };
export type StackReport = StackStatus & View<'stack'>;
export type RollbackPreview = (Footprint & Pick<StackStatus, 'wave' | 'merged'>)[];

const WATCH_MS = 100;

/** The one API under the command line. What signs or reads contracts is loaded on first use, to keep `status` quick. */
export class Tfwave {
  private readonly link: Link;
  private readonly statuses: StatusReader;

  /** `env` holds the same settings as the command line's environment. */
  constructor(env: NodeJS.ProcessEnv = process.env) {
    this.link = new Link(readSettings(env));
    this.statuses = new StatusReader(this.link);
  }

  close(): Promise<void> {
    return this.link.close();
  }

  async start(file: string, options: StartOptions = {}): Promise<Started> {
    return (await import('./start.js')).startCampaign(this.link, file, options);
  }

  /** The newest first. */
  async list({ runningOnly = false } = {}): Promise<CampaignSummary[]> {
    const query = `WorkflowType = '${CAMPAIGN_WORKFLOW}'${runningOnly ? " AND ExecutionStatus = 'Running'" : ''}`;
    const latest = new Map<string, { started: number; memo: CampaignMemo | undefined }>();
    try {
      for await (const run of (await this.link.client()).workflow.list({ query })) {
        const started = run.startTime.getTime();
        if (run.status.name === 'FAILED' || started < (latest.get(run.workflowId)?.started ?? 0)) continue;
        latest.set(run.workflowId, { started, memo: memoOf(run) });
      }
    } catch (error) {
      if (isNotRunning(error) && (await campaignsOnDisk(this.link.settings.home)).length === 0) return [];
      throw asTfwaveError(error);
    }
    const summaries = [...latest.values()].flatMap(({ memo }) => (memo ? [summaryOf(memo)] : []));
    return summaries.sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  }

  async status(id: string): Promise<CampaignStatus> {
    const { memo, working } = await this.published(id);
    return this.statuses.statusOf(memo, working);
  }

  /** Returns when the campaign needs a person or has ended. It sits through a restart of the server or the worker. */
  async wait(id: string, options: WaitOptions = {}): Promise<CampaignStatus> {
    return (await watch(this.link, this.statuses, id, options)) ?? this.status(id);
  }

  /** The stacks at or under a directory that ordinary CI must leave alone. It throws when it cannot tell. */
  async held(directory: string): Promise<Hold[]> {
    return (await import('./held.js')).holdsOn(this.link, directory);
  }

  /** Writes a redacted bundle of the evidence on this machine. It needs no server. */
  async exportEvidence(id: string, file: string): Promise<Bundle> {
    return (await import('../activities/evidence/bundle.js')).exportBundle(this.link.settings.home, id, file);
  }

  async verifyEvidence(file: string): Promise<Verification> {
    return (await import('../activities/evidence/bundle.js')).verifyBundle(file);
  }

  /** Clears the working copies of campaigns that have ended. */
  async prune({ dryRun = false } = {}): Promise<Pruned[]> {
    const { prune } = await import('../activities/evidence/prune.js');
    return prune(this.link.settings.home, (id) => isRunning(this.link, id), { dryRun });
  }

  /** The dangerous ones first. During a rollback these are the causes of the inverse plans. */
  async causes(id: string, { wave }: { wave?: string | undefined } = {}): Promise<Causes> {
    const { memo } = await this.published(id);
    const { review } = memo.headline;
    if (!review)
      throw new TfwaveError('not-surveyed', `The survey of ${id} has not finished.`, `tfwave status ${id} --wait`);
    const { causes: all, ...rest } = await this.view(memo, 'causes', { review });
    const causes = all.filter(({ waves }) => wave === undefined || waves.includes(wave));
    if (wave !== undefined && causes.length === 0) {
      // A mistyped wave must not read as one with nothing to decide.
      const waves = [...(await this.view(memo, 'roster', {})).waves, ROLLBACK_GATE];
      if (!waves.includes(wave))
        throw new TfwaveError('unknown-wave', `${id} has no wave ${wave}.`, `Name one of: ${listed(waves)}.`);
    }
    const explanations = new Map(
      memo.explanations.flatMap(({ causes: ids, by, reason, allowBlocked }) =>
        ids.map((each) => [each, { by, reason, allowBlocked }] as const),
      ),
    );
    return { ...rest, causes: causes.map((cause) => ({ ...cause, explanation: explanations.get(cause.id) ?? null })) };
  }

  async show(id: string, stack: string): Promise<StackReport> {
    const { memo, working } = await this.published(id);
    const report = await this.view(memo, 'stack', { stack });
    const row = (await this.statuses.statusOf(memo, working)).stacks.find(({ name }) => name === stack);
    if (!row) throw new TfwaveError('no-worker', 'The worker stopped answering.', 'Try again.');
    return { ...row, ...report };
  }

  /** Terraform's own text, redacted. */
  async planText(id: string, stack: string, side: PlanSide = 'candidate'): Promise<string> {
    return this.view((await this.published(id)).memo, 'planText', { stack, side });
  }

  /** The changes with their secrets in clear. It works only where the evidence store is. */
  async reveal(id: string, stack: string) {
    const { frozen } = (await this.published(id)).memo.headline;
    return (await import('./reveal.js')).revealStack(this.link.settings.home, { id, frozen }, stack);
  }

  async logs(id: string, stack: string): Promise<string> {
    return this.view((await this.published(id)).memo, 'logs', { stack });
  }

  /** Every decision, accepted or refused, and every turn of the runbook. */
  async journal(id: string): Promise<View<'journal'>> {
    return this.view((await this.published(id)).memo, 'journal', {});
  }

  async decide<Kind extends DecisionKind>(
    id: string,
    kind: Kind,
    fields: DecisionFields<Kind>,
  ): Promise<DecisionResult> {
    const [{ memo }, { sendDecision }] = await Promise.all([this.published(id), import('./decisions.js')]);
    return sendDecision(this.link, memo.headline, kind, fields);
  }

  async amend(id: string, file: string, { reason }: { reason?: string | undefined } = {}): Promise<DecisionResult> {
    const { contract, fixesCommit } = await (await import('./contract-file.js')).loadContractInRepository(file);
    return this.decide(id, 'amend', { contract, fixesCommit, reason });
  }

  /** What a rollback would do, last applied first, from the evidence alone. It changes nothing. */
  async previewRollback(id: string, target: RollbackTarget = {}): Promise<RollbackPreview> {
    const { memo, working } = await this.published(id);
    const waves = (await this.view(memo, 'roster', {})).waves;
    const scope = rollbackScope(
      (await this.statuses.statusOf(memo, working)).stacks,
      target,
      (stack) => stack.canTurnBack,
    );
    if (typeof scope === 'string') throw new TfwaveError('nothing-to-roll-back', scope, `tfwave status ${id}`);
    const stacks = scope.toSorted((a, b) => waves.indexOf(b.wave) - waves.indexOf(a.wave));
    const footprints = await this.view(memo, 'footprints', { stacks: stacks.map(({ name }) => name) });
    return footprints.map((footprint, index) => ({
      ...footprint,
      wave: stacks[index]?.wave ?? '',
      merged: stacks[index]?.merged ?? false,
    }));
  }

  private view<Name extends ViewName>(
    { headline }: CampaignMemo,
    view: Name,
    input: ViewArguments<Name>,
  ): Promise<View<Name>> {
    return readEvidence(this.link, { campaign: { id: headline.id, frozen: headline.frozen }, view, arguments: input });
  }

  private async published(id: string) {
    for (const deadline = Date.now() + WORKER_PATIENCE_MS; Date.now() < deadline; await sleep(WATCH_MS)) {
      const { memo, working, open } = await readPublished(this.link, id);
      if (memo) return { memo, working };
      if (!open) break;
    }
    throw new TfwaveError(
      'not-frozen',
      `No worker has frozen the contract of ${id} yet.`,
      `tfwave status ${id} --wait`,
    );
  }
}
