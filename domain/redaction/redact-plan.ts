import { objectKey } from '../plan/plan.js';
import { child, entriesOf, isExactNumber, isMap, itemsOf, scalarText, textAt, type Value } from '../plan/value.js';
import { DISTINCTIVE_LENGTH, REDACTED, type Redactor } from './redactor.js';
import { isSecretName } from './secrets.js';

type Marks = Map<string, Value>;
type Edits = Record<string, (value: Value) => Value>;

/** A secret as short as this would hide every count and version number. */
const SHORTEST_HIDDEN_NUMBER = 4;

const mapEntries = (value: Value, change: (key: string, item: Value) => Value): Value =>
  isMap(value) ? Object.fromEntries(entriesOf(value).map(([key, item]) => [key, change(key, item)])) : value;

const edited = (value: Value, edits: Edits): Value =>
  mapEntries(value, (key, item) => (Object.hasOwn(edits, key) ? edits[key]?.(item) : item));

const hidden = (value: Value): Value => (value === null ? null : REDACTED);

function masked(value: Value, marks: Value): Value {
  if (marks === true) return hidden(value);
  // Marks of another shape than the value come from the other provider's schema.
  const fits = !marks || (Array.isArray(marks) ? Array.isArray(value) : isMap(value));
  if (!fits) return hidden(value);
  if (Array.isArray(value)) return value.map((item, index) => masked(item, child(marks, index)));
  return mapEntries(value, (key, item) =>
    typeof item === 'string' && isSecretName(key) ? REDACTED : masked(item, child(marks, key)),
  );
}

const maskedChange = (change: Value, marks: Value): Value =>
  edited(change, {
    before: (value) => masked(value, marks),
    after: (value) => masked(value, marks),
    generated_config: hidden,
  });

const maskedModule = (module: Value, marks: Marks): Value =>
  edited(module, {
    child_modules: (modules) => itemsOf(modules).map((nested) => maskedModule(nested, marks)),
    resources: (resources) =>
      itemsOf(resources).map((resource) => {
        const key = objectKey(textAt(resource, 'address') ?? '', textAt(resource, 'deposed_key'));
        return edited(resource, { values: (values) => masked(values, marks.get(key)) });
      }),
  });

const maskedValues = (values: Value, marks: Marks): Value =>
  edited(values, {
    root_module: (module) => maskedModule(module, marks),
    outputs: (outputs) =>
      mapEntries(outputs, (name, output) =>
        edited(output, {
          value: (value) => masked(value, child(output, 'sensitive') === true || marks.get(`output.${name}`)),
        }),
      ),
  });

/** Literals carry no marks, and the commit has them anyway. */
function withoutLiterals(node: Value): Value {
  if (Array.isArray(node)) return node.map(withoutLiterals);
  return mapEntries(node, (key, item) => {
    if (key === 'constant_value') return hidden(item);
    if (key === 'variables') return mapEntries(item, (_, variable) => edited(variable, { default: hidden }));
    return withoutLiterals(item);
  });
}

/** Every text in a value, with the secrets in it replaced. */
export function redactValue(value: Value, redact: Redactor): Value {
  if (Array.isArray(value)) return value.map((item) => redactValue(item, redact));
  if (isMap(value)) {
    const name = (key: string) => (key.length >= DISTINCTIVE_LENGTH ? redact(key) : key);
    return Object.fromEntries(entriesOf(value).map(([key, item]) => [name(key), redactValue(item, redact)]));
  }
  if (typeof value === 'string' && !isExactNumber(value)) return redact(value);
  const digits = typeof value === 'boolean' ? '' : (scalarText(value) ?? '');
  return digits.length >= SHORTEST_HIDDEN_NUMBER && redact(digits) !== digits ? REDACTED : value;
}

/**
 * Plan JSON without its secrets. `marks` are those of all the stack's plans, as `marksOfPlans` gives them.
 * Variables and literals are always hidden, and so is any section whose marks tfwave cannot read.
 */
export function redactPlan(document: Value, marks: Marks, redact: Redactor): Value {
  const changes = (entries: Value) =>
    itemsOf(entries).map((entry) => {
      const key = objectKey(textAt(entry, 'address') ?? '', textAt(entry, 'deposed'));
      return edited(entry, { change: (change) => maskedChange(change, marks.get(key)) });
    });
  const sections: Edits = {
    resource_changes: changes,
    resource_drift: changes,
    output_changes: (outputs) =>
      mapEntries(outputs, (name, change) => maskedChange(change, marks.get(`output.${name}`))),
    planned_values: (values) => maskedValues(values, marks),
    prior_state: (state) => edited(state, { values: (values) => maskedValues(values, marks) }),
    variables: (variables) => mapEntries(variables, (_, variable) => edited(variable, { value: hidden })),
    configuration: withoutLiterals,
    relevant_attributes: (attributes) => attributes,
    checks: (checks) => checks,
  };
  const structured = mapEntries(edited(document, sections), (key, section) =>
    typeof section === 'object' && !Object.hasOwn(sections, key) ? hidden(section) : section,
  );
  return redactValue(structured, redact);
}

/** Indented JSON, with the digits of numbers that a double would round. */
export const jsonText = (value: Value): string =>
  `${JSON.stringify(value, undefined, 2).replace(/(?<!\\)"\\u0000#(-?[\d.eE+-]+)"/g, '$1')}\n`;
