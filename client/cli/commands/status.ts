import { renderStatus } from '../../render/status.js';
import { tfwave } from '../campaigns.js';
import { followCampaign } from '../follow.js';
import { type OutputOptions, respond } from '../output.js';

export async function run(id: string, options: OutputOptions & { wait?: boolean }): Promise<number> {
  const status = await (options.wait ? followCampaign(id, options) : tfwave.status(id));
  respond(options, status, () => renderStatus(status));
  return 0;
}
