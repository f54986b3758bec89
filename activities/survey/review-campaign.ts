import type { Comparison } from '../../domain/attribution/comparison.js';
import { type Direction, type Explanation, type ReviewSummary, ROLLBACK_GATE } from '../../domain/campaign/state.js';
import type { Cause, ReviewedStack, Verdict } from '../../domain/causes/cause.js';
import { reviewFleet } from '../../domain/causes/review-fleet.js';
import { rulesOf } from '../../domain/contract/rules.js';
import { keyedHash } from '../../domain/hashes.js';
import { readDossier } from '../evidence/dossier.js';
import { type Campaign, openCampaign } from '../evidence/frozen.js';
import { LATEST_REVIEW, type LatestReview, type StoredReview } from '../evidence/reviews.js';
import type { EvidenceStore } from '../evidence/store.js';
import { fewAtATime } from '../files/file-sources.js';
import type { CampaignRef, Host } from '../host.js';

export interface ReviewRequest {
  campaign: CampaignRef;
  direction: Direction;
  stacks: string[];
  explanations: Pick<Explanation, 'causes' | 'shown'>[];
}

export interface ReviewResult {
  summary: ReviewSummary;
  /** In the order of the request's stacks. */
  verdicts: (Verdict | null)[];
  /** Explained causes that have gained a member since. */
  reopened: string[];
}

/** 80 bits: too many to forge, few enough to read aloud. */
const DIGEST_LENGTH = 20;
const MOST_ADDRESSES = 50;

export async function reviewCampaign(host: Host, request: ReviewRequest): Promise<ReviewResult> {
  const campaign = await openCampaign(host.home, request.campaign);
  const { store, frozen, key } = campaign;
  const { direction } = request;
  const surveyed = (await fewAtATime.map(request.stacks, (name) => loadStack(campaign, name, direction))).flat();
  const { allowed, block } = rulesOf(frozen.contract);
  const { causes, verdicts, coverage, unmatchedRules } = reviewFleet({
    stacks: surveyed.map(({ reviewed }) => reviewed),
    // A rule that allows turning encryption on must not allow the inverse plan to turn it off.
    allowed: direction === 'forward' ? allowed : [],
    block,
    needsCanaries: direction === 'forward',
    risks: frozen.contract.risks,
    checks: frozen.contract.checks.map(({ name }) => ({
      name,
      stacks: frozen.stacks.filter(({ checks }) => checks.includes(name)).map((stack) => stack.name),
    })),
  });

  const stacks = surveyed.map(({ reviewed: { name, wave }, survey, digest }) => ({ name, wave, survey, digest }));
  const stored: StoredReview = {
    direction,
    stacks,
    coverage,
    unmatchedRules: direction === 'forward' ? unmatchedRules : [],
    causes: await store.putJson(causes),
    blocked: causes.filter(({ severity }) => severity === 'block').map(blockedAddresses),
  };
  const digests = [...new Set(stacks.map(({ wave }) => wave))].map((wave) => {
    const covered = stacks.filter((stack) => stack.wave === wave).map(({ name, digest }) => [name, digest]);
    return { wave, digest: keyedHash(key, [wave, covered]).slice(0, DIGEST_LENGTH) };
  });
  const ref = await store.putJson(stored);
  await store.write(LATEST_REVIEW, { review: ref, frozen: request.campaign.frozen } satisfies LatestReview);
  return {
    summary: {
      ref,
      direction,
      digests,
      causes: causes.map(({ id, needs, waves }) => ({ id, needs, waves })),
    },
    verdicts: request.stacks.map((name) => (Object.hasOwn(verdicts, name) ? (verdicts[name] ?? null) : null)),
    reopened: await outgrown(store, causes, request.explanations),
  };
}

async function loadStack({ store, stackNamed }: Campaign, name: string, direction: Direction) {
  const survey = (await readDossier(store, name)).surveys.at(-1);
  if (survey?.direction !== direction || (!survey.failure && survey.action === 'none')) return [];
  const wave = direction === 'forward' ? stackNamed(name).wave : ROLLBACK_GATE;
  const identity = { name, wave, canary: wave === 'canary' };
  const reviewed: ReviewedStack = survey.failure
    ? { ...identity, returnPath: null, failure: survey.failure }
    : {
        ...identity,
        returnPath: survey.returnPath,
        comparison: survey.comparison ? await store.json<Comparison>(survey.comparison) : undefined,
        findings: survey.findings,
        backend: survey.backend,
      };
  return [{ reviewed, survey: survey.id, digest: survey.digest }];
}

function blockedAddresses({ id, summary, waves, members }: Cause): StoredReview['blocked'][number] {
  const addresses = [...new Set(members.map(({ stack, address }) => (address ? `${stack}: ${address}` : stack)))];
  return { cause: id, summary, waves, count: addresses.length, addresses: addresses.slice(0, MOST_ADDRESSES) };
}

/** An explanation covers the changes that were shown, and no others. */
async function outgrown(
  store: EvidenceStore,
  causes: Cause[],
  explanations: ReviewRequest['explanations'],
): Promise<string[]> {
  const current = new Map(causes.map((cause) => [cause.id, cause]));
  const reopened: string[] = [];
  for (const shown of new Set(explanations.map((explanation) => explanation.shown))) {
    const ids = new Set(explanations.flatMap((explanation) => (explanation.shown === shown ? explanation.causes : [])));
    for (const { id, members } of await store.json<Cause[]>((await store.json<StoredReview>(shown)).causes)) {
      if (!ids.has(id)) continue;
      const seen = new Set(members.map(({ fingerprint }) => fingerprint));
      if (current.get(id)?.members.some(({ fingerprint }) => !seen.has(fingerprint))) reopened.push(id);
    }
  }
  return reopened;
}
