import { answer, type ReasonOptions, stackName, tfwave, usageError } from '../campaigns.js';

export async function run(
  id: string,
  stack: string,
  options: ReasonOptions & { applied?: boolean; replan?: boolean },
): Promise<number> {
  const { applied, replan, reason } = options;
  if (!applied && !replan) throw usageError('resolve', 'Say how: --applied or --replan.');
  const outcome = applied ? 'applied' : 'replan';
  return answer(id, await tfwave.decide(id, 'resolve', { stack: stackName(stack), outcome, reason }), options);
}
