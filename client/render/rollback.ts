import type { Footprint } from '../../activities/evidence/footprint.js';
import { counted, listed } from '../../domain/wording.js';
import { atMost, ink, section, table } from './layout.js';
import { oneLine } from './terminal.js';

/** `stays`: the rollback has stopped short of this stack, whatever was planned for it. */
type TurningStack = Footprint & { merged?: boolean; stays?: boolean };

const MOST_LINES = 60;

const WAY_BACK: Record<Footprint['wayBack'], string> = {
  none: ink.red('no way back: the old provider cannot read the state, and real objects changed'),
  unknown: ink.red('no proven way back: an inverse plan is tried'),
  restore: ink.yellow('state restore: the backup, unless someone has written since'),
  'inverse-plan': 'inverse plan with the old provider',
  baseline: ink.dim('nothing to undo: nothing was applied'),
};

const changes = ({ remoteChanges }: Footprint) =>
  listed(remoteChanges.map(({ action, address }) => `${action} ${address}`));

const wayOf = ({ wayBack, merged, stays }: TurningStack) =>
  stays && wayBack !== 'none'
    ? ink.red('not rolled back in full')
    : `${WAY_BACK[wayBack]}${merged ? '; a revert branch' : ''}`;

function cannotComeBack(footprint: TurningStack): string[] {
  const { stack, lost, wayBack, stays, remoteChanges } = footprint;
  const after = remoteChanges.length > 0 ? `, after ${changes(footprint)}` : '';
  return [
    ...(lost.length > 0 ? [`${stack}: destroyed, and can only be made anew: ${listed(lost)}`] : []),
    ...(stays || wayBack === 'none' ? [`${stack}: stays as the campaign left it${after}`] : []),
  ].map((line) => ink.red(oneLine(line)));
}

/** What a rollback does with each stack, and what it cannot bring back. */
export function rollbackBlocks(footprints: TurningStack[]): string[][] {
  if (footprints.length === 0) return [];
  const rows = footprints
    .toSorted((a, b) => Number(b.applied) - Number(a.applied))
    .map((footprint) => [oneLine(footprint.stack), wayOf(footprint)]);
  const changed = footprints.filter(({ remoteChanges }) => remoteChanges.length > 0);
  const gone = footprints.flatMap(cannotComeBack);
  const unproven = footprints.filter(({ wayBack }) => wayBack === 'unknown').length;
  const allClear = unproven > 0 ? `Not known for ${counted(unproven, 'stack')}.` : 'Nothing: no object was destroyed.';
  return [
    section('The way back', atMost(MOST_LINES, table(rows))),
    section(
      'What the campaign changed remotely',
      atMost(
        MOST_LINES,
        changed.map((footprint) => oneLine(`${footprint.stack}: ${changes(footprint)}`)),
      ),
    ),
    section('What cannot come back', gone.length > 0 ? gone : [allClear]),
  ];
}
