import { AMENDMENT_GATE, ROLLBACK_GATE } from '../../domain/campaign/state.js';
import { counted, listed } from '../../domain/wording.js';
import type { CampaignStatus } from '../status.js';
import { coverageLines, unmatchedRuleLines } from './causes.js';
import { atMost, ink, linesOf, section, table } from './layout.js';
import { judgement } from './stacks.js';
import { oneLine } from './terminal.js';

type Gate = NonNullable<CampaignStatus['gate']>;

const MOST_LINES = 20;
const names = (items: string[]) => oneLine(listed(items));

/** All that an approver should have read, as blocks of lines. */
export function gateBlocks({ campaign, stacks }: CampaignStatus, gate: Gate): string[][] {
  const isUpgrade = gate.wave !== ROLLBACK_GATE && gate.wave !== AMENDMENT_GATE;
  const inWave = stacks.filter(({ wave, canTurnBack }) => isUpgrade && wave === gate.wave && canTurnBack);
  const withPath = (...paths: (string | null)[]) =>
    inWave.filter(({ returnPath }) => paths.includes(returnPath)).map(({ name }) => name);
  const skipped = stacks.filter(({ state }) => state === 'skipped').map(({ name }) => name);
  return [
    section('The amendment changes', (gate.amendment ?? []).map(oneLine)),
    section(
      'Changed since the last gate',
      atMost(
        MOST_LINES,
        (gate.changed ?? []).map(({ stack, what }) => oneLine(`${stack}: ${what.join('; ')}`)),
      ),
    ),
    ...causeBlocks(gate),
    section('Blocked', table((gate.blocked ?? []).flatMap(blockedRows))),
    section('One way', [
      ...about('The old provider will not read the new state, and no backup can serve', withPath('none')),
      ...about('No way back could be proven', withPath('unknown')),
      ...about('Only the state backup leads back', withPath('restore')),
    ]),
    isUpgrade
      ? section('Left out', [...about('In no wave', campaign?.leftOut ?? []), ...about('Skipped', skipped)])
      : [],
    section('Canary coverage', isUpgrade && gate.coverage ? coverageLines(gate.coverage) : []),
    section('Rules that matched nothing', unmatchedRuleLines(gate.unmatchedRules ?? [])),
    section(
      'Checklist',
      (isUpgrade ? (campaign?.checklist ?? []) : []).flatMap(({ section: list, text }) =>
        linesOf(text).map((line, index) => (index === 0 ? `[ ] ${list}: ${line}` : `    ${line}`)),
      ),
    ),
    section(`Gate of ${oneLine(gate.wave)}`, [
      `digest     ${gate.digest}`,
      `approvals  ${gate.approvedBy.length} of ${gate.required}${gate.approvedBy.length > 0 ? `: ${names(gate.approvedBy)}` : ''}`,
    ]),
  ];
}

const about = (what: string, items: string[]) => (items.length > 0 ? [`${what}: ${names(items)}`] : []);

function causeBlocks({ causes, unexplained }: Gate): string[][] {
  if (!causes) return [section('Causes to explain', unexplained.length > 0 ? [names(unexplained)] : [])];
  const open = new Set(unexplained);
  const lines = (chosen: typeof causes) =>
    atMost(
      MOST_LINES,
      table(
        chosen.map(({ id, severity, origin, summary, stacks, stackCount }) => [
          ink.bold(id),
          severity === 'info' ? severity : judgement(severity),
          origin,
          `${oneLine(summary)} ${ink.dim(`(${stackCount === 1 ? names(stacks) : counted(stackCount, 'stack')})`)}`,
        ]),
      ),
    );
  const settled = causes.filter(({ id, severity }) => !open.has(id) && severity !== 'info');
  return [
    section('Causes to explain', lines(causes.filter(({ id }) => open.has(id)))),
    section('Causes that are explained or allowed', lines(settled)),
  ];
}

function blockedRows({ cause, count, addresses }: NonNullable<Gate['blocked']>[number]): string[][] {
  const more = count > addresses.length ? [ink.dim(`and ${count - addresses.length} more`)] : [];
  const cells = [...addresses.map((address) => ink.red(oneLine(address))), ...more];
  return cells.map((cell, index) => [index === 0 ? ink.bold(cause) : '', cell]);
}
