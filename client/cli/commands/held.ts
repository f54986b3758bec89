import { setTimeout as sleep } from 'node:timers/promises';
import type { Hold } from '../../held.js';
import { atMost } from '../../render/layout.js';
import { oneLine } from '../../render/terminal.js';
import { tfwave } from '../campaigns.js';
import { note, type OutputOptions, respond } from '../output.js';

const EXIT_HELD = 2;
const POLL_MS = 1000;
const MOST_LINES = 20;

const described = (holds: Hold[]) =>
  atMost(
    MOST_LINES,
    holds.map(({ stack, campaign, why }) => oneLine(`${stack} is held by ${campaign}: ${why}.`)),
  ).join('\n');

export async function run(path: string, options: OutputOptions & { wait?: boolean }): Promise<number> {
  let holds = await tfwave.held(path);
  for (let told = ''; options.wait && holds.length > 0; holds = await tfwave.held(path)) {
    if (told !== described(holds)) note(`${described(holds)}\nWaiting.`);
    told = described(holds);
    await sleep(POLL_MS);
  }
  const held = holds.length > 0;
  respond(options, { path, held, holds }, held ? described(holds) : `${oneLine(path)} is free.`);
  return held ? EXIT_HELD : 0;
}
