import { INSTANCE_KEY } from '../plan/configuration.js';
import { documentIn } from '../plan/parse-json.js';
import type { Plan } from '../plan/plan.js';
import {
  child,
  dotted,
  entriesOf,
  isExactNumber,
  isMap,
  type Path,
  scalarText,
  UNKNOWN,
  type Value,
} from '../plan/value.js';
import { createRedactor, DISTINCTIVE_LENGTH, REDACTED, type Redactor, WORD_LENGTH } from '../redaction/redactor.js';
import { isSecretName, marksOfPlans, mergeMarks, secretsBySource } from '../redaction/secrets.js';
import { shortened } from '../wording.js';
import type { ShownValues } from './comparison.js';
import { type Difference, differences, listDelta } from './differences.js';
import { isAbsent } from './meaning.js';

const MAX_VALUE_LENGTH = 240;
const MAX_DETAILS = 8;
const LONGEST_WORD = 10;

/** Turns real values into text. Nothing else in a comparison carries a value. */
export interface Display {
  text: Redactor;
  /** With `["(sensitive) 1"]` for a `for_each` key that holds a secret. The number tells such keys apart. */
  address(address: string): string;
  /** The path as far as it may be shown: the keys of a sensitive map are part of the secret. */
  path(key: string, path: Path): Path;
  values(key: string, difference: Difference): ShownValues;
  details(key: string, difference: Difference): ShownValues[] | undefined;
}

/** The part of a path above the first mark, and the marks that lie at its end. */
function followMarks(marks: Value, path: Path): { visible: Path; marks: Value } {
  let inner = marks;
  for (const [depth, step] of path.entries()) {
    if (inner === true) return { visible: path.slice(0, Math.max(depth, 1)), marks: true };
    inner = markOf(inner, step);
  }
  return { visible: path, marks: inner };
}

/** Items of a set move between before and after, so a mark on any item of a list counts for all: one item is kept. */
function pooled(marks: Value): Value {
  if (Array.isArray(marks)) return [marks.map(pooled).reduce(mergeMarks, false)];
  return isMap(marks) ? Object.fromEntries(entriesOf(marks).map(([key, inner]) => [key, pooled(inner)])) : marks;
}

/** A step into pooled marks. An attribute can be a list in one schema and an object in the other. */
function markOf(marks: Value, step: string | number): Value {
  if (Array.isArray(marks)) return typeof step === 'number' ? marks[0] : markOf(marks[0], step);
  return marks === true || typeof step === 'number' ? marks : child(marks, step);
}

function write(value: Value, marks: Value, name: string, redact: Redactor | undefined): string {
  if (value === UNKNOWN) return '(known after apply)';
  if (isAbsent(value)) return 'null';
  if (redact && (marks === true || (typeof value === 'string' && value !== '' && isSecretName(name)))) return REDACTED;
  if (Array.isArray(value)) {
    const itemMarks = markOf(marks, 0);
    return `[${value.map((item) => write(item, itemMarks, name, redact)).join(', ')}]`;
  }
  if (isMap(value)) {
    const members = entriesOf(value)
      .filter(([, item]) => !isAbsent(item))
      .map(([key, item]) => `${redact?.(key) ?? key} = ${write(item, markOf(marks, key), key, redact)}`);
    return members.length === 0 ? '{}' : `{ ${members.join(', ')} }`;
  }
  const clear = scalarText(value) ?? '';
  const text = typeof value === 'boolean' ? clear : (redact?.(clear) ?? clear);
  if (text === REDACTED || typeof value !== 'string' || isExactNumber(value)) return text;
  const document = redact && documentIn(value);
  return document && text === clear ? `jsonencode(${write(document, false, name, redact)})` : JSON.stringify(text);
}

/** Values in clear and in full, for someone who may read the plans. */
export const revealed = (value: Value): string => write(value, false, '', undefined);

/** A secret that is an ordinary word, such as `password`, must not garble the attribute names that contain it. */
function shownKey(key: string, redacted: string): string {
  const hidden = key.length - redacted.replaceAll(REDACTED, '').length;
  return /^[a-z_]+$/.test(key) && redacted !== REDACTED && hidden <= LONGEST_WORD ? key : redacted;
}

export function createDisplay(plans: Plan[], moreSecrets: string[]): Display {
  // Most stacks have nothing to show, so the plans are searched for secrets only on first use.
  let marksByKey: Map<string, Value> | undefined;
  let redactor: Redactor | undefined;
  const allMarks = () => (marksByKey ??= marksOfPlans(plans));
  let found: ReturnType<typeof secretsBySource> | undefined;
  const secrets = () => (found ??= secretsBySource(plans, allMarks()));
  const text: Redactor = (clear) =>
    (redactor ??= createRedactor([...secrets().own, ...secrets().ofOutputs, ...moreSecrets]))(clear);

  // People and rules find objects by address, so there only a distinctive secret is hidden.
  let keyRedactor: Redactor | undefined;
  const hiddenKeys = new Map<string, string>();
  const instanceKey = (key: string) => {
    if (key.length < DISTINCTIVE_LENGTH + '[""]'.length || text(key) === key) return key;
    keyRedactor ??= createRedactor(secrets().own.filter((secret) => secret.length >= DISTINCTIVE_LENGTH));
    if (keyRedactor(key) === key) return key;
    const shown = hiddenKeys.get(key) ?? `["${REDACTED} ${hiddenKeys.size + 1}"]`;
    hiddenKeys.set(key, shown);
    return shown;
  };

  const pooledByKey = new Map<string, Value>();
  const follow = (key: string, path: Path) => {
    if (!pooledByKey.has(key)) pooledByKey.set(key, pooled(allMarks().get(key)));
    return followMarks(pooledByKey.get(key), path);
  };
  const safeKeys = new Map<string, string>();
  const safeKey = (key: string) => {
    const safe = safeKeys.get(key) ?? shownKey(key, text(key));
    safeKeys.set(key, safe);
    return safe;
  };
  const safeSteps = (path: Path, from: number) =>
    path.map((step, depth) =>
      depth >= from && typeof step === 'string' && step.length >= WORD_LENGTH ? safeKey(step) : step,
    );
  const show = (value: Value, marks: Value, path: Path) => {
    const name = path.findLast((step) => typeof step === 'string') ?? '';
    return shortened(write(value, marks, name, text), MAX_VALUE_LENGTH);
  };
  const path = (key: string, full: Path) => safeSteps(follow(key, full).visible, 1);

  return {
    text,
    address: (address) => address.replace(INSTANCE_KEY, instanceKey),
    path,
    values(key, difference) {
      const { marks } = follow(key, difference.path);
      return {
        path: dotted(path(key, difference.path)),
        before: show(difference.before, marks, difference.path),
        after: show(difference.after, marks, difference.path),
      };
    },
    details(key, difference) {
      const { before, after } = difference;
      const { marks } = follow(key, difference.path);
      if (marks === true) return undefined;
      if (Array.isArray(before) && Array.isArray(after) && before.length > 0 && after.length > 0) {
        const { removed, added } = listDelta(difference);
        const item = (value: Value) => show(value, markOf(marks, 0), difference.path);
        return [
          ...removed.slice(0, MAX_DETAILS).map((value) => ({ path: 'removed', before: item(value), after: 'null' })),
          ...added.slice(0, MAX_DETAILS).map((value) => ({ path: 'added', before: 'null', after: item(value) })),
        ];
      }
      const [old, document] = [documentIn(before), documentIn(after)];
      const isOpen = (value: Value) => show(value, marks, difference.path).startsWith('jsonencode(');
      if (!old || !document || !isOpen(before) || !isOpen(after)) return undefined;
      return differences(old, document)
        .slice(0, MAX_DETAILS)
        .map((inner) => ({
          path: dotted(safeSteps(inner.path, 0)),
          before: show(inner.before, false, inner.path),
          after: show(inner.after, false, inner.path),
        }));
    },
  };
}
