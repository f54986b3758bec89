import { openCampaign } from '../evidence/frozen.js';
import { holdStacks } from '../evidence/holds.js';
import { tipOf } from '../git/repository.js';
import type { CampaignRef, Host } from '../host.js';
import { fixesStaying } from '../landing/changes.js';
import { withSession } from '../workspace/session.js';

/**
 * Takes hold of the stacks, as an ended campaign has let them go. For those that it `changed`, it notes which fixes the
 * revert will have to leave in place, so that the inverse plan runs the code that will land.
 */
export async function beginRollback(
  host: Host,
  request: { campaign: CampaignRef; stacks: string[]; changed: string[] },
): Promise<void> {
  const campaign = await openCampaign(host.home, request.campaign);
  const { frozen } = campaign;
  await holdStacks(
    host,
    frozen,
    request.stacks.map((name) => campaign.stackNamed(name)),
  );
  if (frozen.fixes.length === 0) return;
  const staying = await fixesStaying(host.home, campaign, request.stacks, await tipOf(frozen));
  for (const stack of request.changed) {
    await withSession(host, { campaign: request.campaign, stack }, (session) => {
      session.dossier.fixesStaying = staying;
      return session.save();
    });
  }
}
