import { ROLLBACK_GATE } from '../../domain/campaign/state.js';
import type { Cause } from '../../domain/causes/cause.js';
import { subjectOf } from '../../domain/contract/targets.js';
import { describeLanding, type LandedStack } from '../../domain/report/pull-request.js';
import { listed } from '../../domain/wording.js';
import { type Dossier, effectiveApplies, lastUpgradePlan, originOf, readDossier } from '../evidence/dossier.js';
import type { Campaign } from '../evidence/frozen.js';
import { readJournal } from '../evidence/journal.js';
import { LATEST_REVIEW, type LatestReview, type StoredReview } from '../evidence/reviews.js';
import { fewAtATime } from '../files/file-sources.js';
import type { Text } from '../forge/forge.js';
import type { Landing } from './changes.js';

function titleOf({ frozen }: Campaign, { direction, name }: Landing): string {
  const release = `${subjectOf(frozen.contract)} ${frozen.candidate.version}`;
  return direction === 'forward' ? `Upgrade ${name} to ${release}` : `Revert the upgrade to ${release}`;
}

export function commitMessage(campaign: Campaign, landing: Landing): string {
  const proof = landing.direction === 'forward' ? 'approved and verified' : 'rolled back and verified';
  const stacks = landing.stacks.map((stack) => `- ${stack}\n`).join('');
  return `${titleOf(campaign, landing)}\n\nThe tfwave campaign ${campaign.frozen.id} has ${proof} these stacks:\n\n${stacks}`;
}

/** A pull request's title and description, from the redacted part of the evidence. */
export async function requestText(campaign: Campaign, landing: Landing, hasOthersCommits: boolean): Promise<Text> {
  const { store, frozen } = campaign;
  const dossiers = await fewAtATime.map(landing.stacks, (name) => readDossier(store, name));
  const isRevert = landing.direction === 'back';
  const stacks = landing.stacks.map((name) => campaign.stackNamed(name));
  const [roots, names] = [new Set(stacks.map(({ root }) => root)), new Set(landing.stacks)];
  const carried = [...frozen.stacks, ...frozen.leftOut].filter(({ name, root }) => roots.has(root) && !names.has(name));
  const body = describeLanding({
    id: frozen.id,
    isRevert,
    gates: isRevert ? [ROLLBACK_GATE] : stacks.map(({ wave }) => wave),
    stacks: dossiers.map((dossier) => landedStack(campaign, landing, dossier)),
    causes: await approvedCauses(campaign, landing, dossiers),
    journal: await readJournal(store),
    warnings: [
      ...(hasOthersCommits ? ['The branch holds commits that tfwave did not make, and no plan has covered them.'] : []),
      ...(carried.length > 0
        ? [
            `Merging also moves stacks that share these roots and were not verified: ${listed(carried.map(({ name }) => name))}.`,
          ]
        : []),
    ],
  });
  return { title: titleOf(campaign, landing), body };
}

const applyOf = (dossier: Dossier, { direction }: Landing) =>
  effectiveApplies(dossier).findLast((apply) => apply.direction === direction);

function landedStack(campaign: Campaign, landing: Landing, dossier: Dossier): LandedStack {
  const isForward = landing.direction === 'forward';
  const old = (originOf(dossier)?.from ?? campaign.rootOf(campaign.stackNamed(dossier.stack)).from)?.version;
  const { version } = campaign.frozen.candidate;
  const apply = applyOf(dossier, landing);
  return {
    name: dossier.stack,
    versions: isForward ? [old, version] : [version, old],
    apply: apply && (apply.outcome === 'applied' ? 'applied' : 'resolved by a person'),
    secondPlan: dossier.secondPlans.findLast(({ direction }) => direction === landing.direction)?.outcome,
    checks: [...new Map(dossier.checks.map((check) => [check.name, check])).values()],
    returnPath: isForward ? (dossier.returnPathAfter ?? lastUpgradePlan(dossier)?.returnPath ?? null) : null,
  };
}

/** The causes as each stack's approvers saw them, cut down to the stacks that land. */
async function approvedCauses({ store }: Campaign, landing: Landing, dossiers: Dossier[]): Promise<Cause[]> {
  const latest = (await store.read<LatestReview>(LATEST_REVIEW))?.review;
  const reviewOf = new Map(dossiers.map((dossier) => [dossier.stack, applyOf(dossier, landing)?.review ?? latest]));
  const causes = new Map<string, Cause>();
  for (const ref of new Set(reviewOf.values())) {
    const review = ref === undefined ? undefined : await store.json<StoredReview>(ref);
    if (review?.direction !== landing.direction) continue;
    for (const cause of await store.json<Cause[]>(review.causes)) {
      const own = cause.members.filter(({ stack }) => reviewOf.get(stack) === ref);
      if (own.length === 0) continue;
      const members = [...(causes.get(cause.id)?.members ?? []), ...own];
      const count = new Set(members.map(({ stack, address }) => `${stack}\n${address}`)).size;
      causes.set(cause.id, { ...cause, members, count, waves: [...new Set(members.map(({ wave }) => wave))] });
    }
  }
  return [...causes.values()];
}
