import { renderList } from '../../render/list.js';
import type { CampaignSummary } from '../../status.js';
import { tfwave } from '../campaigns.js';
import { type OutputOptions, respond } from '../output.js';

const rank = ({ state }: CampaignSummary) => (state === 'waiting' ? 0 : state === 'running' ? 1 : 2);

export async function run(options: OutputOptions): Promise<number> {
  const campaigns = (await tfwave.list()).sort((a, b) => rank(a) - rank(b));
  respond(options, { campaigns }, () => renderList(campaigns));
  return 0;
}
