import { TfwaveError } from '../errors.js';
import { configurationOf } from '../plan/configuration.js';
import { documentIn, parseJson } from '../plan/parse-json.js';
import type { Plan } from '../plan/plan.js';
import {
  child,
  childrenOf,
  contains,
  entriesOf,
  isMap,
  itemsOf,
  scalarText,
  textAt,
  type Value,
  valueAt,
} from '../plan/value.js';
import { DISTINCTIVE_LENGTH } from './redactor.js';

const SECRET_NAME =
  /(?:^|[_.-])(?:password|passwd|passphrase|secret|token|(?:private|secret|access|api)_?key(?:_pem)?|connection_string)$/i;

/** Providers forget marks, so a name such as `admin_password` counts as one. */
export const isSecretName = (name: string): boolean => SECRET_NAME.test(name);

function addNamed(value: Value, secrets: Set<string>): void {
  for (const item of itemsOf(value)) addNamed(item, secrets);
  for (const [name, item] of entriesOf(value)) {
    if (typeof item === 'object') addNamed(item, secrets);
    else if (typeof item === 'string' && item.length >= DISTINCTIVE_LENGTH && isSecretName(name)) secrets.add(item);
  }
}

function addAll(value: Value, secrets: Set<string>): void {
  const text = typeof value === 'boolean' ? undefined : scalarText(value);
  if (text !== undefined && secrets.has(text)) return;
  if (text) {
    secrets.add(text);
    addNamed(documentIn(text), secrets);
  }
  for (const item of childrenOf(value)) addAll(item, secrets);
}

function addMarked(value: Value, marks: Value, secrets: Set<string>): void {
  if (marks === true) return addAll(value, secrets);
  if (!value || !marks) return;
  if (Array.isArray(marks)) marks.forEach((inner, i) => addMarked(child(value, i), inner, secrets));
  else if (isMap(marks)) for (const key in marks) addMarked(child(value, key), marks[key], secrets);
}

/** Visits every distinct copy of an object that a plan holds, with its marks. */
function forEachCopy(plan: Plan, visit: (key: string, value: Value, marks: Value) => void): void {
  for (const objects of [plan.prior, plan.planned]) {
    objects.forEach(({ values, marks }, key) => {
      const change = plan.changes.get(key);
      if (!change || values !== change.before || marks !== change.beforeMarks) visit(key, values, marks);
    });
  }
  for (const changes of [plan.changes, plan.refreshed, plan.outputs]) {
    changes.forEach((change, key) => {
      visit(key, change.before, change.beforeMarks);
      if (change.after !== change.before || change.afterMarks !== change.beforeMarks)
        visit(key, change.after, change.afterMarks);
    });
  }
  for (const [name, output] of entriesOf(plan.priorOutputs)) {
    visit(`output.${name}`, output, { value: child(output, 'sensitive') });
  }
}

export function mergeMarks(a: Value, b: Value): Value {
  if (a === true || b === true) return true;
  if (!a || !b) return a || b;
  if (Array.isArray(a) && Array.isArray(b)) {
    return Array.from({ length: Math.max(a.length, b.length) }, (_, i) => mergeMarks(a[i], b[i]));
  }
  // An attribute that is a list in one schema and an object in the other is hidden whole.
  if (Array.isArray(a) || Array.isArray(b)) return true;
  const merged = new Map(entriesOf(a));
  for (const [key, inner] of entriesOf(b)) merged.set(key, mergeMarks(merged.get(key), inner));
  return Object.fromEntries(merged);
}

function addsMarks(marks: Value, known: Value): boolean {
  if (known === true || !marks) return false;
  if (Array.isArray(marks)) return marks.some((inner, i) => addsMarks(inner, child(known, i)));
  if (isMap(marks)) for (const key in marks) if (addsMarks(marks[key], child(known, key))) return true;
  return marks === true;
}

function withoutUnmarked(marks: Value): Value {
  if (marks === true || !contains(marks, true)) return marks === true;
  if (Array.isArray(marks)) return marks.map(withoutUnmarked);
  const marked: [string, Value][] = [];
  if (isMap(marks))
    for (const key in marks) if (contains(marks[key], true)) marked.push([key, withoutUnmarked(marks[key])]);
  return Object.fromEntries(marked);
}

/** By object, every mark that any of the plans puts on it: a newly sensitive value is unmarked in the baseline. */
export function marksOfPlans(plans: Plan[]): Map<string, Value> {
  const all = new Map<string, Value>();
  for (const plan of plans) {
    forEachCopy(plan, (key, _, marks) => {
      const known = all.get(key);
      if (addsMarks(marks, known)) all.set(key, mergeMarks(known, withoutUnmarked(marks)));
    });
  }
  return all;
}

function addConfigured(plan: Plan, secrets: Set<string>): void {
  for (const { body, call } of configurationOf(plan).modules.values()) {
    for (const [name, variable] of entriesOf(child(body, 'variables'))) {
      if (child(variable, 'sensitive') !== true) continue;
      addAll(child(variable, 'default'), secrets);
      const given = call
        ? valueAt(call, ['expressions', name, 'constant_value'])
        : valueAt(plan.variables, [name, 'value']);
      addAll(given, secrets);
    }
  }
  for (const provider of childrenOf(child(plan.configuration, 'provider_config'))) {
    for (const [name, expression] of entriesOf(child(provider, 'expressions'))) {
      addNamed({ [name]: child(expression, 'constant_value') }, secrets);
    }
  }
}

/** A sensitive output marks all of an object, its name included, so what only such outputs mark is kept apart. */
export function secretsBySource(plans: Plan[], marks: Map<string, Value>): { own: string[]; ofOutputs: string[] } {
  const [own, ofOutputs] = [new Set<string>(), new Set<string>()];
  for (const plan of plans) {
    addConfigured(plan, own);
    forEachCopy(plan, (key, value) => {
      const isWhole = key.startsWith('output.') && typeof child(value, 'value') === 'object';
      addMarked(value, marks.get(key), isWhole ? ofOutputs : own);
    });
  }
  return { own: [...own], ofOutputs: [...ofOutputs].filter((secret) => !own.has(secret)) };
}

export const secretsOfPlans = (plans: Plan[], marks = marksOfPlans(plans)): string[] =>
  Object.values(secretsBySource(plans, marks)).flat();

/** The secrets of a raw state file. Older CLIs do not store the provider's marks there, so names count too. */
export function secretsOfState(stateText: string): string[] {
  if (stateText.trim() === '') return [];
  const parsed = parseJson(stateText.trimStart());
  if ('fault' in parsed) {
    throw new TfwaveError('state-unreadable', 'The state is not valid JSON.', 'Check it with `terraform state pull`.');
  }
  const secrets = new Set<string>();
  for (const output of childrenOf(child(parsed.value, 'outputs'))) {
    addMarked(child(output, 'value'), child(output, 'sensitive'), secrets);
  }
  const instances = itemsOf(child(parsed.value, 'resources')).flatMap((r) => itemsOf(child(r, 'instances')));
  for (const instance of instances) {
    const attributes = child(instance, 'attributes');
    addNamed(attributes, secrets);
    for (const steps of itemsOf(child(instance, 'sensitive_attributes'))) {
      let value = attributes;
      for (const step of itemsOf(steps)) {
        const key = textAt(step, 'value') ?? valueAt(step, ['value', 'value']);
        // A set's element is named by its value: take the whole set.
        if (typeof key !== 'string' && typeof key !== 'number') break;
        value = child(value, key);
      }
      addAll(value, secrets);
    }
  }
  return [...secrets];
}
