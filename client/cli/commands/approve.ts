import { answer, type ReasonOptions, tfwave } from '../campaigns.js';

export async function run(id: string, options: ReasonOptions & { digest: string }): Promise<number> {
  const { digest, reason } = options;
  return answer(id, await tfwave.decide(id, 'approve', { digest, reason }), options);
}
