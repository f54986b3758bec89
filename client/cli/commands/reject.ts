import { answer, type ReasonOptions, reasonOf, tfwave } from '../campaigns.js';

export async function run(id: string, options: ReasonOptions): Promise<number> {
  return answer(id, await tfwave.decide(id, 'reject', { reason: reasonOf('reject', options) }), options);
}
