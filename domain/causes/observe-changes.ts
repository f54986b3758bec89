import type { AttributeChange, AttributeKind, Origin, ResourceChange } from '../attribution/comparison.js';
import { hashOf } from '../attribution/fingerprint.js';
import { COPIES } from '../attribution/pairing.js';
import { type Action, objectKey } from '../plan/plan.js';
import type { Risk, RiskTable } from '../risk/risk-table.js';
import type { Observation } from './observation.js';

export interface Setting {
  risks: RiskTable;
  /** Whether a change is to the storage of the stack's own state. */
  holdsState: (change: ResourceChange) => boolean;
}

export const KIND_WORDS: Record<AttributeKind, string> = {
  'changed-default': 'changed default',
  'changed-value': 'changed value',
  'newly-managed': 'newly managed attribute',
  'read-differently': 'read differently by the new provider',
  'becomes-unknown': 'configured value turns unknown',
  recomputed: 'computed again',
  'newly-sensitive': 'newly sensitive',
  'no-longer-sensitive': 'no longer sensitive',
  'type-change': 'type change',
  reformatted: 'same value, written differently',
  reordered: 'same items, in another order',
  'records-existing': 'records what already holds',
};

const KIND_WHY: Partial<Record<AttributeKind, string>> = {
  'changed-default': 'The configuration does not set it. Set it to keep the old value.',
  'newly-managed': 'The old provider left it alone; the new one will set it.',
  'read-differently': 'The providers disagree on its present value, so this may undo an edit that the old one missed.',
  'becomes-unknown': 'Nobody can review a value that is known only after the apply. Name a check for it in `allowed`.',
  'newly-sensitive': 'Outputs that expose it must be marked sensitive too.',
  'no-longer-sensitive': 'Plans and logs will show it in clear.',
};

export const ACTION_WORDS: Record<Action, string> = {
  create: 'created',
  update: 'updated',
  replace: 'replaced',
  delete: 'deleted',
  forget: 'forgotten',
  move: 'moved',
  import: 'imported',
};

const ACTION_WHY: Partial<Record<Action, string>> = {
  replace: 'The object is destroyed and a new one takes its place.',
  delete: 'The object is destroyed.',
  forget: 'The object stays, but nothing manages it any more.',
};
const DRIFT_WHY = 'The old provider plans this too. Applying the upgrade applies it as well.';
const STATE_WHY = "It holds this stack's own state.";

const nameOf = ({ type }: ResourceChange) => (type === 'output' ? 'Output' : type);
const reasons = (risks: Risk[]) => risks.map(({ why }) => why);
const rulesFor = (origin: Origin) => (origin === 'upgrade' ? 'all' : 'block');
const isDestructive = ({ action, type }: ResourceChange) =>
  type !== 'output' && (action === 'replace' || action === 'delete');

function observeAction(change: ResourceChange, origin: Origin, setting: Setting): Observation {
  const { type, action, lost, baselineAction } = change;
  const real = type !== 'output';
  const risks = real && action !== 'move' && action !== 'import' && action !== 'update' ? setting.risks(type) : [];
  const relevant = risks.filter(({ category }) => category !== 'unrestorable' || isDestructive(change) || lost);
  const holdsState = real && isDestructive(change) && setting.holdsState(change);
  const risky = real && (action === 'forget' || lost === true || relevant.some((risk) => risk.blocks));
  const instead = origin === 'both' && baselineAction && baselineAction !== action;
  return {
    origin,
    kind: lost ? 'lost-object' : 'action',
    type,
    action,
    variant: instead ? baselineAction : undefined,
    severity: isDestructive(change) || (origin !== 'drift' && risky) ? 'block' : 'review',
    summary: lost
      ? `${type} is created again: the new provider does not find it`
      : `${nameOf(change)} is ${ACTION_WORDS[action]}${instead ? `, where it would have been ${ACTION_WORDS[baselineAction]}` : ''}`,
    why: [
      ...(origin === 'drift' ? [DRIFT_WHY] : []),
      ...(lost ? ['The old provider still finds the object. The apply would duplicate or overwrite it.'] : []),
      ...(real && ACTION_WHY[action] ? [ACTION_WHY[action]] : []),
      ...(holdsState ? [STATE_WHY] : []),
      ...reasons(relevant),
    ],
    // A new action on top of drift is the upgrade's to answer for.
    rules: origin === 'drift' ? 'block' : 'all',
    previousAddress: change.previousAddress,
    member: {
      address: objectKey(change.address, change.deposed),
      note: change.previousAddress ? `moved from ${change.previousAddress}` : change.reason?.replaceAll('_', ' '),
      fingerprint: change.fingerprint,
    },
  };
}

function memberOf(change: ResourceChange, attribute: AttributeChange): Observation['member'] {
  const { path, before, after, baselineAfter, details, causedBy, fingerprint } = attribute;
  const address = objectKey(change.address, change.deposed);
  return { address, path, before, after, baselineAfter, details, causedBy, fingerprint };
}

function observeAttribute(change: ResourceChange, attribute: AttributeChange, setting: Setting): Observation {
  const { type, action } = change;
  const { origin, kind, before, after } = attribute;
  const real = attribute.real && type !== 'output';
  const found = real ? [attribute.attribute, ...(attribute.touches ?? [])].flatMap((n) => setting.risks(type, n)) : [];
  const risks = [...found, ...((real && attribute.hiddenRisks) || [])].filter(
    ({ category }) => category !== 'unrestorable',
  );
  const holdsState = real && setting.holdsState(change);
  const dangerous = origin !== 'drift' && (holdsState || risks.some((risk) => risk.blocks));
  const unknown = origin !== 'drift' && real && kind === 'becomes-unknown';
  const flip = [before, after].every((value) => /^"?(true|false)"?$/.test(value)) && before !== after;
  const variant = flip ? `${before} → ${after}`.replaceAll('"', '') : undefined;
  const subject = type === 'output' ? 'Output' : `${type}.${attribute.attribute}`;
  const words = origin === 'drift' ? 'differs from the configuration' : KIND_WORDS[kind];
  const kindWhy = origin === 'drift' ? DRIFT_WHY : type !== 'output' && KIND_WHY[kind];
  return {
    origin,
    kind: origin === 'drift' ? 'changed-value' : kind,
    type,
    action,
    attribute: attribute.attribute,
    variant,
    severity: dangerous || unknown ? 'block' : 'review',
    // Whoever allows a replacement expects the new object's values to be unknown.
    onceChecked: unknown && action !== 'replace' ? (dangerous ? 'block' : 'review') : undefined,
    summary: `${subject}: ${words}${variant ? ` (${variant})` : ''}${action === 'update' ? '' : `, as it is ${ACTION_WORDS[action]}`}`,
    why: [
      ...reasons(risks),
      ...(holdsState ? [STATE_WHY] : []),
      ...(kindWhy ? [kindWhy] : []),
      ...(origin === 'both' ? ['It has drifted too, and the apply overwrites that.'] : []),
      ...(type === 'output' ? ['Whatever reads this output gets the new value.'] : []),
    ],
    rules: rulesFor(origin),
    touches: attribute.touches,
    previousAddress: change.previousAddress,
    member: memberOf(change, attribute),
  };
}

function observeForcing(change: ResourceChange, attribute: AttributeChange, setting: Setting): Observation {
  const byUpgrade = attribute.forcesReplacement === 'upgrade';
  const origin = byUpgrade ? attribute.origin : 'drift';
  const whole = observeAction(change, origin, setting);
  // Many unset members of one block, respelled, are one reason.
  const name = attribute.real ? attribute.attribute : attribute.attribute.replace(/\..*/, '');
  return {
    ...whole,
    kind: 'forced-replacement',
    attribute: name,
    variant: undefined,
    summary: `${change.type} is replaced: ${name} forces it`,
    rules: rulesFor(origin),
    touches: attribute.touches,
    member: {
      ...memberOf(change, attribute),
      note: byUpgrade && attribute.real ? KIND_WORDS[attribute.kind] : undefined,
      fingerprint: hashOf(attribute.fingerprint, change.fingerprint),
    },
  };
}

/** Leaves out `tags_all.owner` beside `tags.owner`, and unset values that a replacement only spells differently. */
function decisive({ attributes, action }: ResourceChange): AttributeChange[] {
  const paths = new Set(attributes.map(({ path, origin }) => `${origin} ${path}`));
  return attributes.filter(({ path, origin, forcesReplacement, real }) => {
    const original = path.replace(/^[^.]+/, (name) => COPIES.get(name) ?? name);
    if (forcesReplacement) return true;
    return (
      (original === path || !paths.has(`${origin} ${original}`)) && (action !== 'replace' || real || origin === 'both')
    );
  });
}

/** Every change gives at least one observation, and so does each of its origins. */
export function observeChange(change: ResourceChange, setting: Setting): Observation[] {
  const { action, actionOrigin, origin } = change;
  const attributes = decisive(change);
  const forcing = attributes.filter((a) => a.forcesReplacement);
  // Terraform blames a whole block. Where something in it really changes, the respelled rest is noise.
  const realBlocks = new Set(forcing.filter((a) => a.real).map((a) => a.path.split('.')[0]));
  const blamed = forcing.filter((a) => a.real || !realBlocks.has(a.path.split('.')[0]));
  const observations = [
    ...blamed.map((a) => observeForcing(change, a, setting)),
    ...attributes
      .filter((a) => !a.forcesReplacement || (a.forcesReplacement === 'drift' && a.origin !== 'drift'))
      .map((a) => observeAttribute(change, a, setting)),
  ];
  if (action === 'replace') {
    for (const { kind, member } of observations) if (kind !== 'forced-replacement') member.causedBy ??= member.address;
  }
  const byUpgrade = (observation: Observation) => observation.origin !== 'drift';
  const telling = observations.filter(({ kind }) => action !== 'replace' || kind === 'forced-replacement');
  const told = actionOrigin === 'drift' ? telling.some((o) => !byUpgrade(o)) : telling.some(byUpgrade);
  const isValueChange =
    action === 'update' || action === 'replace' || (change.type === 'output' && action === 'create');
  const implied =
    isValueChange && (told || (action === 'update' && actionOrigin === 'drift' && observations.length > 0));
  if (!implied) observations.unshift(observeAction(change, actionOrigin, setting));
  if (origin !== 'drift' && !observations.some(byUpgrade)) {
    const respelled = change.attributes.filter((a) => a.origin !== 'drift');
    observations.push(...respelled.map((a) => observeAttribute(change, a, setting)));
  }
  return observations;
}

export function observeVanished(change: ResourceChange, { risks }: Setting): Observation[] {
  const { type, action } = change;
  const observe = (attribute?: AttributeChange): Observation => ({
    origin: 'upgrade',
    kind: 'vanished-drift',
    type,
    action,
    attribute: attribute?.attribute,
    severity: 'review',
    summary: attribute
      ? `${type === 'output' ? 'Output' : `${type}.${attribute.attribute}`}: the new provider no longer plans this change`
      : `${nameOf(change)} is no longer ${ACTION_WORDS[action]}`,
    why: [
      'Only the old provider plans it. If it corrects a manual edit, that edit now stays, unseen.',
      ...reasons(risks(type, attribute?.attribute).filter(({ category }) => category !== 'unrestorable')),
    ],
    rules: 'all',
    member: attribute
      ? memberOf(change, attribute)
      : { address: objectKey(change.address, change.deposed), fingerprint: change.fingerprint },
  });
  return action === 'update' && change.attributes.length > 0 ? decisive(change).map(observe) : [observe()];
}
