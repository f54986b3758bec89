import { startWorker } from '../next-steps.js';
import type { CampaignStatus, StackStatus } from '../status.js';
import { ink, nextLines, spanOf } from './layout.js';
import { stackTable, tally } from './stacks.js';
import { standstillLines, titleOf } from './status.js';
import { oneLine } from './terminal.js';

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

/** A log has no room for each step, only for where a stack has got to. */
const milestoneOf = ({ state, retrying }: StackStatus) => (retrying ? `retrying: ${retrying}` : state);

/** For a log: one line for each thing that differs from `before`. */
export function progressLines(before: CampaignStatus | undefined, status: CampaignStatus): string[] {
  const known = new Map(before?.stacks.map((stack) => [stack.name, milestoneOf(stack)]));
  const [oldAsides, newAsides] = [before ? asides(before) : [], asides(status)];
  return [
    ...(before ? [] : [`${status.id} is running: ${tally(status.counts)}`]),
    ...status.stacks.flatMap((stack) => {
      const milestone = milestoneOf(stack);
      const isNews = before ? milestone !== known.get(stack.name) : stack.retrying;
      return isNews ? [oneLine(`${stack.name}: ${milestone}`)] : [];
    }),
    ...(newAsides.join() === oldAsides.join() ? [] : newAsides),
  ];
}
