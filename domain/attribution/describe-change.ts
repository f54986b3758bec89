import type { Action, PlannedChange } from '../plan/plan.js';
import { byText, canonical, child, overlap, type Path, textAt, type Value, withoutIndexes } from '../plan/value.js';
import type { Risk, RiskTable } from '../risk/risk-table.js';
import type { AttributeChange, Origin, ResourceChange } from './comparison.js';
import { type Difference, leaves, listDelta, plannedDifferences } from './differences.js';
import type { Display } from './display.js';
import { type Fingerprinter, hashOf, timeless } from './fingerprint.js';
import { kindOf } from './kinds.js';
import { isBlank, meansTheSame } from './meaning.js';
import { type Attribution, attribute } from './origins.js';
import type { Attributed, Pair, Pairing } from './pairing.js';
import { isVolatile } from './volatile.js';

export interface Context extends Pairing {
  display: Display;
  fingerprint: Fingerprinter;
  builtInRisks: RiskTable;
}

export const actionOf = (change: PlannedChange | undefined): Action | undefined =>
  !change ||
  change.mode === 'data' ||
  change.action === 'no-op' ||
  change.action === 'read' ||
  change.action === 'unrecognised'
    ? undefined
    : change.action;

const MAX_TOUCHES = 200;

/** The paths of what really changes inside a block or list. */
function innerPaths(difference: Difference): Path[] {
  const { path, before, after } = difference;
  if (typeof before !== 'object' && typeof after !== 'object') return [];
  const { removed, added } = listDelta(difference);
  const sides = removed.length + added.length > 0 ? [removed, added] : [before, after];
  return leaves(sides)
    .filter(([, value]) => !isBlank(value))
    .map(([inner]) => [...path, ...inner.slice(1)]);
}

/** What the risk tables need to know of a change. A name that may not be shown is judged here, where it is known. */
function namesOf({ key, change }: Pair, difference: Difference, { display, builtInRisks }: Context) {
  const shownName = (path: Path) => withoutIndexes(display.path(key, path));
  const attribute = shownName(difference.path);
  const [touches, hidden] = [new Set<string>(), new Map<string, Risk>()];
  for (const path of [difference.path, ...innerPaths(difference)]) {
    const [name, shown] = [withoutIndexes(path), shownName(path)];
    if (shown !== attribute && touches.size < MAX_TOUCHES) touches.add(shown);
    if (shown === name && (shown === attribute || touches.has(shown))) continue;
    for (const risk of builtInRisks(change.type, name)) hidden.set(risk.category, risk);
  }
  return {
    attribute,
    touches: touches.size > 0 ? [...touches].sort() : undefined,
    hiddenRisks: hidden.size > 0 ? [...hidden.values()] : undefined,
  };
}

/** What identifies the values of a change, for fingerprints. */
export function valuesOf(key: string, difference: Difference & { marked?: boolean }, context: Context): Value {
  const { path, before, after, marked } = difference;
  const varies = (side: 'before' | 'after') => isVolatile(context.volatile, key, path, side);
  return [path, varies('before') || [before], varies('after') || timeless(after, context.candidate), marked];
}

/** What identifies an action. An object that is destroyed counts by its id, as its other values may vary. */
export const actionValues = (change: PlannedChange): Value => [
  change.steps,
  change.previousAddress,
  change.importing,
  change.action === 'update' ? undefined : child(change.before, 'id'),
];

function describeAttribute(pair: Pair, difference: Attributed, context: Context): AttributeChange {
  const { key, old } = pair;
  const { display } = context;
  const forcedBefore =
    old?.action === 'replace' &&
    old.replacePaths.some((path) => overlap(path.slice(0, 1), difference.path)) &&
    (difference.origin === 'drift' || old.replacePaths.some((path) => overlap(path, difference.path)));
  const forcesReplacement = forcedBefore ? 'drift' : 'upgrade';
  const escalated = difference.forces && !forcedBefore && difference.origin === 'drift';
  // Named one by one, as spreading several objects into one is slow enough to show on large plans.
  const { path, before, after } = display.values(key, difference);
  const names = namesOf(pair, difference, context);
  const { kind, real } = kindOf(pair, difference, context);
  return {
    path,
    before,
    after,
    attribute: names.attribute,
    touches: names.touches,
    hiddenRisks: names.hiddenRisks,
    origin: escalated ? 'both' : difference.origin,
    kind,
    real,
    forcesReplacement: difference.forces ? forcesReplacement : undefined,
    baselineAfter: difference.old && display.values(key, difference.old).after,
    details: display.details(key, difference),
    fingerprint: context.fingerprint(key, valuesOf(key, difference, context)),
  };
}

const STORAGE_TYPE =
  /^(?:aws_s3_bucket|aws_dynamodb_table$|azurerm_storage_(?:account|container)|google_storage_bucket)(?!.*_object)/;

function storageNamesOf({ type, before }: PlannedChange): string[] | undefined {
  if (!STORAGE_TYPE.test(type)) return undefined;
  const name = textAt(before, 'bucket') ?? textAt(before, 'name');
  const account = textAt(before, 'storage_account_id')?.split('/').at(-1) ?? textAt(before, 'storage_account_name');
  // A container is known by its own name: its account also holds others.
  return [name ?? account].flatMap((each) => (each ? [hashOf(each)] : []));
}

const isBookkeeping = (action: Action | undefined) => action === 'move' || action === 'import';

function actionOriginOf({ old, change }: Pair, attribution: Attribution): Origin {
  const before = actionOf(old);
  if (!old || !before || (isBookkeeping(before) && !isBookkeeping(actionOf(change)))) return 'upgrade';
  const sameMove = old.previousAddress === change.previousAddress && !old.importing === !change.importing;
  if (old.steps !== change.steps || !sameMove) return 'both';
  // Two updates of different attributes are unrelated.
  const shared = attribution.differences.some(({ origin }) => origin !== 'upgrade');
  const unrelated = before === 'update' && !shared && attribution.differences.length > 0;
  return unrelated && attribution.vanished.length > 0 ? 'upgrade' : 'drift';
}

const byPath = (a: AttributeChange, b: AttributeChange) =>
  byText(a.path, b.path) || byText(a.fingerprint, b.fingerprint);

/** The candidate's change to one object, and the part of the baseline's that it no longer makes. */
export function describeChange(pair: Pair, action: Action, context: Context): [ResourceChange, ResourceChange?] {
  const { key, old, change } = pair;
  const attribution = attribute(pair, context);
  const actionOrigin = actionOriginOf(pair, attribution);
  const listed = attribution.differences.map((d) => describeAttribute(pair, d, context)).sort(byPath);
  const paths = [...new Set(listed.map(({ path }) => path))];
  const all = plannedDifferences(context.candidate, change);
  if (action === 'update' && listed.length === 0) {
    // Nothing else explains this update, so what turns unknown is all that a reviewer has.
    for (const difference of all) {
      const described = describeAttribute(pair, { ...difference, origin: actionOrigin }, context);
      listed.push({ ...described, kind: 'recomputed', real: !isBlank(difference.before) });
    }
  }

  const values = all.filter((d) => !d.recomputed).map((d) => canonical(valuesOf(key, d, context)));
  const createdAgain = action === 'create' && old?.action !== 'create' && context.baseline.prior.has(key);
  const upgraded = listed.some(({ origin }) => origin !== 'drift');
  const described: ResourceChange = {
    address: change.address,
    deposed: change.deposed,
    previousAddress: change.previousAddress,
    type: change.type,
    action,
    origin: actionOrigin === 'drift' && upgraded ? 'both' : actionOrigin,
    actionOrigin,
    baselineAction: actionOf(old),
    reason: change.reason,
    lost: (createdAgain && !context.stateMoved) || undefined,
    storageNames: storageNamesOf(change),
    paths,
    attributes: listed,
    fingerprint: context.fingerprint(key, actionValues(change), values.sort()),
  };
  // A replacement resets whatever the schema has, so there only what the old provider would set counts.
  const gone = attribution.vanished
    .filter((d) => d.marked === undefined && !meansTheSame(d.before, d.after))
    .filter((d) => old?.action === 'update' || d.forces || !isBlank(d.after));
  const partly = old && (action === 'update' || action === 'replace') && !context.stateMoved && gone.length > 0;
  return partly ? [described, describeVanished(key, old, 'update', context, gone)] : [described];
}

/** A change that only the old provider plans. */
export function describeVanished(
  key: string,
  old: PlannedChange,
  action: Action,
  context: Context,
  gone = action === 'create' ? [] : plannedDifferences(context.baseline, old).filter((d) => !d.recomputed),
): ResourceChange {
  const asBaseline = { ...context, candidate: context.baseline };
  const attributes = gone
    .map((d) => describeAttribute({ key, old, change: old }, { ...d, origin: 'drift' }, asBaseline))
    .sort(byPath);
  return {
    address: old.address,
    deposed: old.deposed,
    type: old.type,
    action,
    origin: 'upgrade',
    actionOrigin: 'upgrade',
    paths: [...new Set(attributes.map(({ path }) => path))],
    attributes,
    fingerprint: context.fingerprint(key, actionValues(old), attributes.map((a) => a.fingerprint).sort()),
  };
}
