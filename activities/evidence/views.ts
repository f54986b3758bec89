import type { Comparison } from '../../domain/attribution/comparison.js';
import type { Ref } from '../../domain/campaign/state.js';
import type { Cause } from '../../domain/causes/cause.js';
import { checklistOf } from '../../domain/contract/rules.js';
import { TfwaveError } from '../../domain/errors.js';
import { createRedactor } from '../../domain/redaction/index.js';
import { fewAtATime } from '../files/file-sources.js';
import { progressOfJob } from '../terraform/apply-job.js';
import { type Dossier, lastUpgradePlan, readDossier } from './dossier.js';
import { footprintOf } from './footprint.js';
import type { Campaign } from './frozen.js';
import { gateView } from './gate-view.js';
import { readJournal } from './journal.js';
import type { StoredReview } from './reviews.js';

export type PlanSide = 'baseline' | 'candidate' | 'inverse' | 'second';

const dossierOf = (campaign: Campaign, stack: string) => readDossier(campaign.store, campaign.stackNamed(stack).name);

/** All that a client may read of the evidence. Every view is redacted. */
export const views = {
  roster: async (campaign: Campaign, _nothing: object) => {
    const { repository, base, commit, contract, cliVersion, platforms, fixesCommit, stacks, waves, leftOut } =
      campaign.frozen;
    return {
      repository,
      /** Set when the base branch is the remote's. */
      remote: campaign.frozen.remote?.url,
      base,
      commit,
      engine: contract.engine,
      cliVersion,
      /** What the roots move to: the CLI, or else these providers. */
      candidate: {
        cli: campaign.frozen.candidate.cli,
        providers: campaign.frozen.candidate.providers.map(({ source, version }) => ({ source, version })),
      },
      platforms,
      fixesCommit,
      waves: waves.map(({ name }) => name),
      stacks: stacks.map((stack) => {
        const { from, notNeeded } = campaign.rootOf(stack);
        return { name: stack.name, root: stack.root, wave: stack.wave, from: from?.version, notNeeded };
      }),
      leftOut: leftOut.map(({ name }) => name),
      checklist: checklistOf(contract),
    };
  },

  contract: async ({ frozen }: Campaign, _nothing: object) => frozen.contract,

  gate: gateView,

  causes: async ({ store }: Campaign, { review }: { review: Ref }) => {
    const { causes, coverage, unmatchedRules } = await store.json<StoredReview>(review);
    return { causes: await store.json<Cause[]>(causes), coverage, unmatchedRules };
  },

  stack: async (campaign: Campaign, { stack }: { stack: string }) => {
    const dossier = await dossierOf(campaign, stack);
    const survey = dossier.surveys.at(-1);
    const planned = survey?.failure ? undefined : survey;
    return {
      survey: survey && {
        direction: survey.direction,
        at: new Date(survey.at).toISOString(),
        from: survey.from?.version,
        failure: survey.failure,
        action: planned?.action,
        commit: planned?.conditions.commit,
        findings: planned?.findings ?? [],
        comparison: planned?.comparison ? await campaign.store.json<Comparison>(planned.comparison) : undefined,
      },
      applies: dossier.applies.map(({ at, direction, outcome, problem, remoteChanges, backup }) => ({
        at: new Date(at).toISOString(),
        direction,
        outcome,
        problem: problem?.message,
        remoteChanges,
        backup: campaign.store.pathOf(backup),
      })),
      secondPlans: dossier.secondPlans.map(({ at, outcome, changes }) => ({
        at: new Date(at).toISOString(),
        outcome,
        changes,
      })),
      checks: dossier.checks.map(({ at, name, outcome, detail }) => ({
        at: new Date(at).toISOString(),
        name,
        outcome,
        detail,
      })),
    };
  },

  planText: async (campaign: Campaign, { stack, side }: { stack: string; side: PlanSide }) => {
    const plan = planOf(await dossierOf(campaign, stack), side);
    if (plan) return campaign.store.text(plan.text);
    throw new TfwaveError(
      'no-plan',
      `${stack} has no ${side} plan.`,
      `\`tfwave logs ${campaign.frozen.id} ${stack}\` shows how far it got.`,
    );
  },

  logs: async (campaign: Campaign, { stack }: { stack: string }) => {
    const { store } = campaign;
    const dossier = await dossierOf(campaign, stack);
    const texts = await fewAtATime.map(dossier.logs, ({ text }) => store.text(text));
    const running = dossier.applies.find(({ outcome }) => outcome === undefined);
    if (!running) return texts.join('');
    const secrets = dossier.surveys.find(({ id }) => id === running.survey)?.secrets;
    const redact = createRedactor(secrets ? await store.json<string[]>(secrets) : []);
    return `${texts.join('')}== apply (running)\n${redact(await progressOfJob(store, running.survey))}\n`;
  },

  footprints: (campaign: Campaign, { stacks }: { stacks: string[] }) =>
    fewAtATime.map(stacks, async (stack) => footprintOf(await dossierOf(campaign, stack))),

  journal: ({ store }: Campaign, _nothing: object) => readJournal(store),
};

export function planOf(dossier: Dossier, side: PlanSide) {
  if (side === 'second') return dossier.secondPlans.at(-1)?.plan;
  if (side === 'candidate') return lastUpgradePlan(dossier)?.planned;
  const last = dossier.surveys.findLast(({ direction }) => direction === (side === 'inverse' ? 'back' : 'forward'));
  if (side === 'baseline') return last?.baseline;
  return last?.failure ? undefined : last?.planned;
}

export type ViewName = keyof typeof views;
export type ViewArguments<Name extends ViewName> = Parameters<(typeof views)[Name]>[1];
export type View<Name extends ViewName> = Awaited<ReturnType<(typeof views)[Name]>>;
