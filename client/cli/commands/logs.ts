import { stackName, tfwave } from '../campaigns.js';
import { type OutputOptions, printable, respond } from '../output.js';

export async function run(id: string, typed: string, options: OutputOptions): Promise<number> {
  const stack = stackName(typed);
  const log = await tfwave.logs(id, stack);
  respond(options, { id, stack, log }, () => printable(log || `Nothing has run for ${stack} yet.`));
  return 0;
}
