import { answer, type ReasonOptions, tfwave } from '../campaigns.js';

export async function run(id: string, options: ReasonOptions): Promise<number> {
  return answer(id, await tfwave.decide(id, 'pause', { reason: options.reason }), options);
}
