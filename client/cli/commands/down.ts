import { stopServing } from '../../../worker/serve.js';
import { readSettings } from '../../../worker/settings.js';
import { type OutputOptions, printable, respond } from '../output.js';

export async function run(options: OutputOptions): Promise<number> {
  const settings = readSettings();
  const stopped = await stopServing(settings);
  const text = stopped
    ? 'Stopped. Campaigns go on at the next `tfwave up`.'
    : `Nothing is running for ${settings.home}.`;
  respond(options, { stopped }, printable(text));
  return 0;
}
