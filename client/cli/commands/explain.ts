import { answer, type ReasonOptions, reasonOf, tfwave } from '../campaigns.js';

export async function run(
  id: string,
  causes: string[],
  options: ReasonOptions & { allowBlocked?: boolean; withdraw?: boolean },
): Promise<number> {
  const { allowBlocked, withdraw } = options;
  const result = withdraw
    ? await tfwave.decide(id, 'withdraw', { causes })
    : await tfwave.decide(id, 'explain', { causes, reason: reasonOf('explain', options), allowBlocked });
  return answer(id, result, options);
}
