import { renderJournal } from '../../render/journal.js';
import { tfwave } from '../campaigns.js';
import { type OutputOptions, respond } from '../output.js';

export async function run(id: string, options: OutputOptions): Promise<number> {
  const entries = await tfwave.journal(id);
  respond(options, { id, entries }, () => renderJournal(entries));
  return 0;
}
