import { shortProviderAddress } from '../../domain/provider-address.js';
import { listed } from '../../domain/wording.js';
import type { CampaignStatus, CampaignSummary } from '../status.js';
import { gateBlocks } from './gate.js';
import { indented, ink, linesOf, nextLines, paragraphs, section, spanOf, timeOf } from './layout.js';
import { rollbackBlocks } from './rollback.js';
import { stackTable, tally } from './stacks.js';
import { oneLine } from './terminal.js';

const MOST_STACK_LINES = 42;

export function standingOf({ state, waitingFor, gate, rollingBack, wait }: CampaignSummary): string {
  if (state === 'completed') return ink.green(state);
  if (state === 'running') return ink.cyan(wait ? 'pausing' : rollingBack ? 'rolling back' : state);
  if (state !== 'waiting') return ink.yellow(state);
  if (waitingFor === 'operator') return ink.red('paused');
  return ink.yellow(gate ? `waiting for approval of ${oneLine(gate.wave)}` : 'waiting for a merge');
}

export function titleOf(status: CampaignStatus): string {
  const from = [...new Set(status.stacks.flatMap((stack) => (stack.notNeeded ? [] : (stack.from ?? []))))];
  const move = `${shortProviderAddress(status.provider)} ${from.length > 0 ? `${listed(from, 3)} ` : ''}→ ${status.version}`;
  return `${ink.bold(status.id)}  ${oneLine(move)}  ${standingOf(status)}`;
}

/** Why a running campaign may seem to do nothing. */
export function standstillLines({ delay, noWorker }: CampaignStatus): string[] {
  return [
    ...(delay ? [`${oneLine(delay.reason)} ${ink.dim(`(until ${timeOf(delay.until)})`)}`] : []),
    ...(noWorker ? [ink.red('No worker is running. Nothing moves, and decisions queue, until one is.')] : []),
  ];
}

export function renderStatus(status: CampaignStatus, now = Date.now()): string {
  const { gate, stacks, campaign, appliedUnmerged } = status;
  return paragraphs(
    [titleOf(status)],
    campaign
      ? stackTable(stacks, MOST_STACK_LINES)
      : [`Stacks: ${tally(status.counts)}. Their names are on the worker, which does not answer.`],
    section('Notices', status.notices.flatMap(linesOf)),
    ...rollbackBlocks(turningStacks(status)),
    ...(gate ? gateBlocks(status, gate) : []),
    stoppedLines(status),
    status.state === 'running' || appliedUnmerged.length === 0
      ? []
      : section('Applied but not merged', [
          oneLine(listed(appliedUnmerged, 100)),
          ink.dim('Ordinary CI would run the old provider on their new state. Keep it off them.'),
        ]),
    [...standstillLines(status), ...waitLines(status, now)],
    nextLines(status.next),
  );
}

function turningStacks({ stacks, turnedBack, state }: CampaignStatus) {
  const rows = new Map(stacks.map((stack) => [stack.name, stack]));
  return turnedBack.map((footprint) => {
    const row = rows.get(footprint.stack);
    const isCutShort = state !== 'waiting' && row?.state !== 'rolled-back' && footprint.applied;
    return {
      ...footprint,
      merged: row?.merged,
      stays: isCutShort || row?.state === 'remains' || row?.state === 'no-way-back',
    };
  });
}

function stoppedLines({ reason, problems, state }: CampaignStatus): string[] {
  const untold = problems.filter(({ stack, message }) => !reason?.includes(`${stack}: ${message}`));
  return [
    ...section(state === 'waiting' ? 'Why it is paused' : 'Why', reason ? linesOf(reason) : []),
    ...section(
      'Stopped',
      untold.flatMap(({ stack, message }) => [ink.red(oneLine(stack)), ...indented(linesOf(message))]),
    ),
  ];
}

function waitLines(status: CampaignStatus, now: number): string[] {
  const { wait, awaiting, branch, pullRequest, rollbackOwner } = status;
  if (!wait || !awaiting || status.state !== 'waiting') return [];
  const late = now - Date.parse(wait.dueAt);
  const isOverdue = wait.overdue || late > 0;
  const deadline = isOverdue ? ink.red(`passed ${spanOf(late)} ago`) : `in ${spanOf(-late)}`;
  const overdue = isOverdue && !wait.rollbackDeadline ? ` ${ink.red(`Overdue by ${spanOf(late)}.`)}` : '';
  return [
    ...(branch ? [`To merge: ${ink.bold(oneLine(branch))}${pullRequest ? `, ${oneLine(pullRequest)}` : ''}`] : []),
    `Waiting for ${ink.bold(oneLine(awaiting))}, since ${timeOf(wait.since)}.${overdue}`,
    ...(rollbackOwner && status.waitingFor === 'operator' && !awaiting.includes(rollbackOwner)
      ? [`Rollback owner: ${oneLine(rollbackOwner)}`]
      : []),
    ...(wait.rollbackDeadline ? [`Rollback deadline: ${timeOf(wait.dueAt)}, ${deadline}`] : []),
  ];
}
