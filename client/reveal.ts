import { readDossier } from '../activities/evidence/dossier.js';
import { openCampaign } from '../activities/evidence/frozen.js';
import { planOf } from '../activities/evidence/views.js';
import type { CampaignRef } from '../activities/host.js';
import { revealChanges } from '../domain/attribution/compare-plans.js';
import { TfwaveError } from '../domain/errors.js';
import { readPlan } from '../domain/plan/read-plan.js';

/** Reads this machine's evidence store and nothing else, so no secret passes through Temporal. */
export async function revealStack(home: string, ref: CampaignRef, stack: string) {
  const campaign = await openCampaign(home, ref);
  const dossier = await readDossier(campaign.store, campaign.stackNamed(stack).name);
  const isGoingBack = dossier.surveys.at(-1)?.direction === 'back';
  const [baseline, candidate] = [planOf(dossier, 'baseline'), planOf(dossier, isGoingBack ? 'inverse' : 'candidate')];
  if (!baseline || !candidate) {
    throw new TfwaveError(
      'no-plan',
      `${stack} does not have both plans.`,
      `\`tfwave logs ${ref.id} ${stack}\` shows how far it got.`,
    );
  }
  return revealChanges({
    baseline: readPlan(await campaign.store.text(baseline.json), 'the baseline plan'),
    candidate: readPlan(await campaign.store.text(candidate.json), 'the candidate plan'),
  });
}
