import type { ShownValues } from '../attribution/comparison.js';
import type { Cause, Member, Needs } from '../causes/cause.js';
import { counted } from '../wording.js';

export interface CauseOptions {
  /** What a person has said about a cause. */
  explanation?: (cause: Cause) => string | undefined;
  /** What to do about it, usually a command. Default: a sentence. */
  next?: (cause: Cause) => string | undefined;
  /** How many members to list for each cause. Default: 5, or 20 when it blocks. */
  members?: number;
  /** How many groups of causes to show. Default: 100. */
  causes?: number;
}

/** Causes that differ only in resource type, and the causes that follow from them. */
export interface Section {
  causes: [Cause, ...Cause[]];
  knockOns: Section[];
}

/** Members with the same values, which are shown once. */
export interface Example {
  values: string[];
  places: string[];
}

const MAX_NESTING = 4;

const ADVICE: Record<Needs, string | undefined> = {
  nothing: undefined,
  explanation: 'Confirm that this is expected.',
  'allow-blocked': 'Change the configuration or choose another version. If it is intended, allow it explicitly.',
  fix: 'Fix it and plan again. It cannot be allowed.',
};

export const nextStep = (cause: Cause, { next }: CauseOptions): string | undefined =>
  next ? next(cause) : ADVICE[cause.needs];

/** Keeps the order of `causes`, so a section stands where its most dangerous cause would. */
export function outline(causes: Cause[]): Section[] {
  const byId = new Map(causes.map((cause) => [cause.id, cause]));
  const top: Section[] = [];
  const sections = new Map<string, Section>();
  const placed = new Map<Cause, { section: Section; depth: number }>();
  const place = (cause: Cause): { section: Section; depth: number } => {
    const known = placed.get(cause);
    if (known) return known;
    const source = byId.get(cause.causedBy ?? '');
    const above = source && place(source);
    const parent = above && above.depth < MAX_NESTING ? above : undefined;
    const key = [parent?.section.causes[0].id, cause.group, cause.severity, cause.needs].join(' ');
    const shared = cause.attribute ? sections.get(key) : undefined;
    const section: Section = shared ?? { causes: [cause], knockOns: [] };
    if (shared) shared.causes.push(cause);
    else (parent?.section.knockOns ?? top).push(section);
    sections.set(key, section);
    const result = { section, depth: (parent?.depth ?? 0) + 1 };
    placed.set(cause, result);
    return result;
  };
  for (const cause of causes) place(cause);
  return top;
}

export function titleOf({ causes }: Section): string {
  const [{ summary, type = '' }] = causes;
  if (causes.length === 1) return summary;
  return `${summary.replace(`${type}.`, '').replace(type, 'Each')}, in ${counted(causes.length, 'resource type')}`;
}

export const transition = ({ before, after }: Pick<ShownValues, 'before' | 'after'>): string => `${before} → ${after}`;

export function detailLine(detail: ShownValues): string {
  if (detail.path === 'removed') return `- ${detail.before}`;
  return detail.path === 'added' ? `+ ${detail.after}` : `${detail.path}: ${transition(detail)}`;
}

function valueLines({ path, before, after, baselineAfter, details, note, allowedBy }: Member, cause: Cause): string[] {
  const name = cause.type === 'output' ? '' : `${path}`;
  const values = before !== undefined && after !== undefined && transition({ before, after });
  return [
    ...(details?.length ? [`${name}:`, ...details.map((detail) => `  ${detailLine(detail)}`)] : []),
    ...(values && !details?.length ? [name ? `${name}: ${values}` : values] : []),
    ...(baselineAfter ? [`the old provider would set ${baselineAfter}`] : []),
    ...(note ? [note] : []),
    ...(allowedBy ? [`allowed: ${allowedBy}`] : []),
  ];
}

function placeOf({ stack, address, causedBy }: Member): string {
  const place = [stack, address].filter(Boolean).join(': ');
  return causedBy && causedBy !== address ? `${place} (follows from ${causedBy})` : place;
}

/** The first members of a section, with members of unlike values before more of the same. */
export function examplesOf({ causes }: Section, options: CauseOptions): { examples: Example[]; more: number } {
  const limit = options.members ?? (causes[0].severity === 'block' ? 20 : 5);
  const byValues = new Map<string, Example>();
  let total = 0;
  for (const cause of causes) {
    for (const member of cause.members) {
      total++;
      const values = valueLines(member, cause);
      const example = byValues.get(values.join('\n')) ?? { values, places: [] };
      if (example.places.length === 0 && byValues.size >= limit) continue;
      byValues.set(values.join('\n'), example);
      if (example.places.length < limit) example.places.push(placeOf(member));
    }
  }
  let spare = limit - byValues.size;
  const examples = [...byValues.values()].map(({ values, places }) => {
    const shown = places.slice(0, 1 + spare);
    spare -= shown.length - 1;
    total -= shown.length;
    return { values, places: shown.filter(Boolean) };
  });
  // Several attributes of one object are shown under one mention of it.
  const merged: Example[] = [];
  for (const example of examples) {
    const last = merged.at(-1);
    if (last && last.places.join('\n') === example.places.join('\n')) last.values.push(...example.values);
    else merged.push(example);
  }
  return { examples: merged, more: total };
}

/** Such as "upgrade, 38 objects in 12 stacks". */
export function extentOf({ origin, count, members, waves }: Cause): string {
  const stacks = new Set(members.map(({ stack }) => stack).filter(Boolean)).size;
  const objects = members.some(({ address }) => address) ? counted(count, 'object') : '';
  const where = [objects, stacks > 0 ? `${counted(stacks, 'stack')} (${waves.join(', ')})` : ''];
  const from = origin === 'both' ? 'upgrade and drift' : origin;
  return [from, where.filter(Boolean).join(' in ')].filter(Boolean).join(', ');
}
