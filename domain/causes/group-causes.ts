import { hashOf } from '../attribution/fingerprint.js';
import { byText } from '../plan/value.js';
import type { Judged } from './apply-rules.js';
import type { Cause, Member, Needs, Severity } from './cause.js';

export const SEVERITIES: Severity[] = ['info', 'review', 'block'];
const NEEDS: Needs[] = ['nothing', 'explanation', 'allow-blocked', 'fix'];
const ID_LENGTH = 10;

const highest = <T>(scale: T[], has: (level: T) => boolean): T | undefined => scale.findLast(has);
const objectOf = (stack: string, address: string) => `${stack}\n${address}`;

const byPlace = (a: Member, b: Member) =>
  NEEDS.indexOf(b.needs) - NEEDS.indexOf(a.needs) ||
  byText(a.stack, b.stack) ||
  byText(a.address, b.address) ||
  byText(a.path ?? '', b.path ?? '') ||
  byText(a.fingerprint, b.fingerprint);

const destroys = ({ action, kind }: Cause) =>
  kind === 'forced-replacement' || (kind === 'action' && action === 'delete');

const byDanger = (a: Cause, b: Cause) =>
  NEEDS.indexOf(b.needs) - NEEDS.indexOf(a.needs) ||
  SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity) ||
  Number(a.origin === 'drift') - Number(b.origin === 'drift') ||
  Number(destroys(b)) - Number(destroys(a)) ||
  b.why.length - a.why.length ||
  byText(a.group, b.group) ||
  byText(a.id, b.id);

function causeOf([first, ...rest]: [Judged, ...Judged[]], wave: string | undefined): Cause {
  const { origin, kind, type, action, attribute, variant, summary } = first.observation;
  const all = [first, ...rest].sort((a, b) => byPlace(a.member, b.member));
  const members = all.map(({ member }) => member);
  const group = hashOf(origin, kind, action, attribute, variant, wave).slice(0, ID_LENGTH);
  const id = hashOf(group, type).slice(0, ID_LENGTH);
  return {
    id: !wave ? id : `${wave.replace(/[^\w-]+/g, '-').replace(/^-/, '')}-${id}`,
    origin,
    kind,
    severity: highest(SEVERITIES, (level) => members.some((m) => m.severity === level)) ?? 'block',
    summary,
    why: [...new Set(all.flatMap(({ why }) => why))],
    type,
    action,
    attribute,
    group,
    count: new Set(members.map(({ stack, address }) => objectOf(stack, address))).size,
    needs: highest(NEEDS, (level) => members.some((m) => m.needs === level)) ?? 'fix',
    waves: [...new Set(members.map((member) => member.wave))].sort(),
    members,
  };
}

/** A cause follows from another when every one of its members does. */
function linkKnockOns(causes: Cause[]): void {
  const byObject = new Map<string, Cause>();
  // An object's own change explains more than the state upgrade or the coverage gap that it also has.
  for (const cause of [...causes.filter((c) => c.action), ...causes.filter((c) => c.kind === 'state-rewrite')]) {
    for (const { stack, address, causedBy } of cause.members) {
      const key = objectOf(stack, address);
      const known = byObject.get(key);
      if (causedBy === address || (known && (known.origin !== 'drift' || cause.origin === 'drift'))) continue;
      byObject.set(key, cause);
    }
  }
  const byId = new Map(causes.map((cause) => [cause.id, cause]));
  for (const cause of causes) {
    const sources = new Set(
      cause.members.map(({ stack, causedBy }) => byObject.get(objectOf(stack, causedBy ?? '\n'))),
    );
    const [source] = sources;
    if (sources.size !== 1 || !source || (source.origin === 'drift') !== (cause.origin === 'drift')) continue;
    let ancestor: Cause | undefined = source;
    while (ancestor && ancestor !== cause) ancestor = byId.get(ancestor.causedBy ?? '');
    if (!ancestor) cause.causedBy = source.id;
  }
}

/** Joins what shares a reason, fleet-wide. Whatever applies drift is decided per wave. */
export function groupCauses(judged: Judged[]): Cause[] {
  const groups = new Map<string, { wave?: string; all: [Judged, ...Judged[]] }>();
  for (const each of judged) {
    const { origin, kind, type, action, attribute, variant } = each.observation;
    const wave = origin === 'upgrade' ? undefined : each.member.wave;
    const key = JSON.stringify([origin, kind, type, action, attribute, variant, wave]);
    const group = groups.get(key);
    if (group) group.all.push(each);
    else groups.set(key, { wave, all: [each] });
  }
  const causes = [...groups.values()].map(({ wave, all }) => causeOf(all, wave)).sort(byDanger);
  linkKnockOns(causes);
  return causes;
}
