import { TfwaveError } from '../errors.js';
import { MAX_JSON_DEPTH, type Parsed, parseJson, refuseOversized } from './parse-json.js';
import { parsePlannedValues, skipRepeats } from './repeats.js';
import { child, isMap, textAt, type Value, type ValueMap } from './value.js';

const HOW_TO_EXPORT = 'Run `terraform plan -out=FILE`, then `terraform show -json FILE > plan.json`.';
const PLAN_SECTIONS = ['planned_values', 'resource_changes', 'output_changes', 'errored'];

export const notPlanJson = (code: string, label: string, problem: string) =>
  new TfwaveError(code, `${label} ${problem}.`, HOW_TO_EXPORT);

function valueOf(parsed: Parsed, label: string): Value {
  if ('value' in parsed) return parsed.value;
  const refuse = (code: string, problem: string) => notPlanJson(code, label, problem);
  throw {
    truncated: refuse('plan-truncated', 'is truncated: it ends in the middle of the JSON'),
    'too-deep': refuse('plan-too-deep', `is nested deeper than the limit of ${MAX_JSON_DEPTH} levels`),
    'several-documents': refuse('plan-not-json', 'holds more than one JSON document'),
    invalid: refuse('plan-not-json', 'is not valid JSON'),
  }[parsed.fault];
}

/** The JSON of a plan, or an error that says what the text is instead. */
export function planDocument(raw: string, label: string, parse: (text: string) => Parsed = parseJson): ValueMap {
  refuseOversized(raw.length, label);
  const text = raw.trimStart();
  const refuse = (code: string, problem: string) => notPlanJson(code, label, problem);
  if (text === '') throw refuse('plan-empty', 'is empty');
  if (text.startsWith('PK\u0003\u0004')) throw refuse('plan-is-binary', 'is a binary plan file, not plan JSON');
  if (/^\{\s*"@level"/.test(text)) throw refuse('plan-is-stream', 'is the log stream of `plan -json`, not plan JSON');
  if (!/^[[{]/.test(text)) throw refuse('plan-not-json', 'is not JSON');

  const document = valueOf(parse(text), label);
  const has = (key: string) => child(document, key) !== undefined;
  if (has('encrypted_data')) throw refuse('plan-is-binary', 'is an encrypted plan or state file, not plan JSON');
  if (has('lineage') || (has('format_version') && has('values'))) {
    throw refuse('plan-is-state', 'is a state file, not a plan');
  }
  if (has('valid') && has('diagnostics')) throw refuse('not-a-plan', 'is the output of `validate -json`, not a plan');
  const format = textAt(document, 'format_version');
  if (!isMap(document) || format === undefined || !PLAN_SECTIONS.some(has)) {
    throw refuse('not-a-plan', 'is JSON, but not a Terraform plan');
  }
  if (!/^[01]\.\d+$/.test(format)) {
    throw new TfwaveError(
      'plan-format-unsupported',
      `${label} has plan format ${JSON.stringify(format.slice(0, 20))}; tfwave reads format 1.`,
      'Upgrade tfwave, or plan with an earlier CLI.',
    );
  }
  return document;
}

/** The same, quickly: its repeats must be `restored`, and planned_values is parsed on demand, for some addresses. */
export function leanPlanDocument(raw: string, label: string) {
  let planned = '{}';
  const putAside = (section: string) => (planned = section);
  return {
    document: planDocument(raw, label, (text) => parseJson(text, skipRepeats(text, putAside))),
    plannedValues: (addresses: Set<string>): Value =>
      addresses.size > 0 ? valueOf(parsePlannedValues(planned, addresses), label) : {},
  };
}
