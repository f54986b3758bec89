import { answer, type ReasonOptions, reasonOf, stackName, tfwave } from '../campaigns.js';

export async function run(id: string, stack: string, options: ReasonOptions): Promise<number> {
  const fields = { stack: stackName(stack), reason: reasonOf('skip', options) };
  return answer(id, await tfwave.decide(id, 'skip', fields), options);
}
