import { startWorker } from '../next-steps.js';
import type { CampaignStatus } from '../status.js';
import { ink, nextLines, spanOf } from './layout.js';
import { oneLine } from './terminal.js';
import { activityOf, stackTable } from './stacks.js';
import { standstillLines, titleOf } from './status.js';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
export const FRAME_MS = 100;

const asides = (status: CampaignStatus) => [
  ...standstillLines(status),
  ...nextLines(status.noWorker ? [startWorker(status.noWorker)] : []),
];

/** One frame of the live view, of at most `height` lines. */
export function progressFrame(status: CampaignStatus, height: number, elapsedMs: number): string[] {
  const spinner = SPINNER[Math.floor(elapsedMs / FRAME_MS) % SPINNER.length];
  const head = [`${titleOf(status)}  ${ink.dim(spanOf(elapsedMs))}`, ...asides(status), ''];
  return [...head, ...stackTable(status.stacks, height - head.length, spinner)].slice(0, height);
}

/** For a log: one line for each thing that differs from `before`. */
export function progressLines(before: CampaignStatus | undefined, status: CampaignStatus): string[] {
  const known = new Map(before?.stacks.map((stack) => [stack.name, activityOf(stack)]));
  const [oldAsides, newAsides] = [before ? asides(before) : [], asides(status)];
  return [
    ...status.stacks.flatMap((stack) => {
      const activity = activityOf(stack);
      const isNews = activity !== 'pending' && (before ? activity !== known.get(stack.name) : stack.step);
      return isNews ? [`${oneLine(stack.name)}: ${activity}`] : [];
    }),
    ...(newAsides.join() === oldAsides.join() ? [] : newAsides),
  ];
}
