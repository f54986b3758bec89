import { sha256 } from '../../domain/hashes.js';
import type { Campaign } from '../evidence/frozen.js';

const answersOf = new WeakMap<Campaign, Map<string, Promise<boolean>>>();

/**
 * Runs `rehearse` unless rehearsals of the same campaign, finished or under way, say yes to all its questions. A no is
 * never shared, as nothing tells which question it was the answer to.
 */
export async function shareRehearsal(
  campaign: Campaign,
  questions: string[],
  rehearse: () => Promise<boolean>,
): Promise<boolean> {
  const answers = answersOf.get(campaign) ?? new Map<string, Promise<boolean>>();
  answersOf.set(campaign, answers);
  const keys = questions.map(sha256);
  const known = keys.flatMap((key) => answers.get(key) ?? []);
  if (known.length === keys.length && (await Promise.all(known)).every(Boolean)) return true;

  const rehearsal = rehearse();
  const answer = rehearsal.catch(() => false);
  const fresh = keys.filter((key) => !answers.has(key));
  for (const key of fresh) answers.set(key, answer);
  if (!(await answer)) for (const key of fresh) answers.delete(key);
  return rehearsal;
}
