import { oneLine } from '../../render/terminal.js';
import { tfwave } from '../campaigns.js';
import { type OutputOptions, respond } from '../output.js';

export async function run(options: OutputOptions & { dryRun?: boolean }): Promise<number> {
  const { dryRun = false } = options;
  const campaigns = await tfwave.prune({ dryRun });
  const lines = campaigns.map(({ folder, kept }) =>
    oneLine(kept ? `Kept ${folder}: ${kept}.` : `${dryRun ? 'Would clear' : 'Cleared'} ${folder}.`),
  );
  respond(options, { dryRun, campaigns }, lines.join('\n') || 'There are no working copies to clear.');
  return 0;
}
