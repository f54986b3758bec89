import { FRAME_MS, progressFrame, progressLines } from '../render/progress.js';
import { oneLine } from '../render/terminal.js';
import type { CampaignStatus } from '../status.js';
import { tfwave } from './campaigns.js';
import { note, type OutputOptions, print, printable } from './output.js';

const { stdout, env } = process;

const say = (message: string) => note(printable(message));

/** Shows a campaign's progress until it needs a person or has ended. */
export function followCampaign(id: string, { json }: OutputOptions): Promise<CampaignStatus> {
  if (json) return quietly(id);
  return stdout.isTTY && !env.CI && env.TERM !== 'dumb' ? live(id) : lineByLine(id);
}

function quietly(id: string): Promise<CampaignStatus> {
  let told = false;
  return tfwave.wait(id, {
    onOutage: say,
    onChange({ noWorker, next: [first] }) {
      if (noWorker && !told) note(`No worker is running. Next: ${oneLine(first?.command ?? '')}`);
      told = noWorker !== null;
    },
  });
}

async function lineByLine(id: string): Promise<CampaignStatus> {
  let before: CampaignStatus | undefined;
  let printed = false;
  const last = await tfwave.wait(id, {
    onOutage: say,
    onChange(status) {
      const lines = status.state === 'running' ? progressLines(before, status) : [];
      if (lines.length > 0) print(lines.join('\n'));
      printed ||= lines.length > 0;
      before = status;
    },
  });
  if (printed) print('');
  return last;
}

async function live(id: string): Promise<CampaignStatus> {
  const [{ default: update }, { default: cut }] = await Promise.all([import('log-update'), import('cli-truncate')]);
  const began = Date.now();
  let latest: CampaignStatus | undefined;
  const timer = setInterval(() => {
    if (latest?.state !== 'running') return;
    // A frame that is taller than the screen, or wraps, cannot be erased.
    const lines = progressFrame(latest, (stdout.rows || 24) - 2, Date.now() - began);
    update(lines.map((line) => cut(line, stdout.columns || 80)).join('\n'));
  }, FRAME_MS);
  try {
    return await tfwave.wait(id, {
      onChange: (status) => void (latest = status),
      onOutage(message) {
        update.clear();
        say(message);
      },
    });
  } finally {
    clearInterval(timer);
    update.clear();
    update.done();
  }
}
