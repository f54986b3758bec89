import { shortProviderAddress } from '../../domain/provider-address.js';
import { commandLine } from '../next-steps.js';
import type { CampaignSummary } from '../status.js';
import { ink, nextLines, paragraphs, spanOf, table } from './layout.js';
import { tally } from './stacks.js';
import { standingOf } from './status.js';
import { oneLine } from './terminal.js';

export function renderList(campaigns: CampaignSummary[], now = Date.now()): string {
  if (campaigns.length === 0) return 'No campaigns yet. `tfwave start FILE` begins one, and `tfwave demo` shows one.';
  const rows = campaigns.map((campaign) => [
    ink.bold(campaign.id),
    oneLine(`${shortProviderAddress(campaign.provider)} ${campaign.version}`),
    standingOf(campaign),
    awaited(campaign, now),
    tally(campaign.counts),
  ]);
  const next = campaigns
    .filter(({ state }) => state === 'waiting')
    .map(({ id }) => ({ command: commandLine('tfwave', 'status', id), purpose: 'see what it needs' }));
  return paragraphs(table(rows, ['ID', 'UPGRADE TO', 'STATE', 'AWAITS', 'STACKS']), nextLines(next));
}

function awaited({ awaiting, wait }: CampaignSummary, now: number): string {
  if (!awaiting || !wait) return '';
  const span = spanOf(now - Date.parse(wait.since));
  return `${oneLine(awaiting)} ${now > Date.parse(wait.dueAt) ? ink.red(`(${span}, overdue)`) : ink.dim(`(${span})`)}`;
}
