import { answer, tfwave } from '../campaigns.js';
import type { OutputOptions } from '../output.js';

export async function run(id: string, options: OutputOptions): Promise<number> {
  return answer(id, await tfwave.decide(id, 'resume', {}), options);
}
