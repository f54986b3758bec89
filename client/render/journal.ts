import type { JournalEntry } from '../../domain/campaign/journal.js';
import { ink, linesOf, timeOf } from './layout.js';
import { oneLine } from './terminal.js';

export const renderJournal = (entries: JournalEntry[]): string =>
  entries
    .flatMap((entry) => {
      const time = timeOf(entry.at);
      const [first, ...rest] = [...described(entry), ...(entry.digest ? [ink.dim(`digest ${entry.digest}`)] : [])];
      return [`${ink.dim(time)}  ${first}`, ...rest.map((line) => `${' '.repeat(time.length + 4)}${line}`)];
    })
    .join('\n');

function described(entry: JournalEntry): string[] {
  if (entry.type !== 'decision') return linesOf(entry.message);
  const { kind, by, key, accepted, message, reason } = entry;
  const proof = ink.dim(key ? `(verified, ${oneLine(key)})` : '(not verified)');
  const ruling = accepted ? ink.green('accepted') : ink.red('refused');
  return [
    `${ink.bold(oneLine(kind))} by ${oneLine(by)} ${proof}: ${ruling}`,
    ...linesOf(message),
    ...(reason ? [`reason: ${oneLine(reason)}`] : []),
  ];
}
