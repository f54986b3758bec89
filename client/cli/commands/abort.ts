import { renderStatus } from '../../render/status.js';
import { answer, type ReasonOptions, tfwave } from '../campaigns.js';
import { followCampaign } from '../follow.js';
import { note, printable, respond } from '../output.js';

export async function run(id: string, options: ReasonOptions): Promise<number> {
  const result = await tfwave.decide(id, 'abort', { reason: options.reason });
  if (result.outcome !== 'accepted') return answer(id, result, options);
  const { outcome, message, requestId } = result;
  note(printable(message));
  const status = await followCampaign(id, options);
  respond(options, { ...status, outcome, message, requestId }, () => renderStatus(status));
  return 0;
}
