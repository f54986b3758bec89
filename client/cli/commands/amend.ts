import { answer, type ReasonOptions, tfwave } from '../campaigns.js';

export async function run(id: string, file: string, options: ReasonOptions): Promise<number> {
  return answer(id, await tfwave.amend(id, file, { reason: options.reason }), options);
}
