import { expect, test } from '@jest/globals';
import { planDocument } from '../../domain/plan/plan-document.js';
import { readPlan } from '../../domain/plan/read-plan.js';
import { jsonText, redactPlan } from '../../domain/redaction/redact-plan.js';
import { createRedactor } from '../../domain/redaction/redactor.js';
import { marksOfPlans } from '../../domain/redaction/secrets.js';

const SECRET = 'q7';
const plan = (sections = {}) => JSON.stringify({ format_version: '1.2', errored: false, ...sections });
const change = (body) => [{ address: 'a.b', change: { actions: ['update'], ...body } }];
const state = (module) => ({ values: { root_module: { child_modules: [module] } } });
const MARKING = plan({
  resource_changes: change({ after_sensitive: { data: true, rule: [{ key: true }] } }),
  output_changes: { out: { actions: ['update'], after_sensitive: true } },
});

function redacted(text: string, secrets: string[] = []) {
  const marks = marksOfPlans([text, MARKING].map((each) => readPlan(each, 'plan')));
  return jsonText(redactPlan(planDocument(text, 'plan'), marks, createRedactor(secrets)));
}

// No list of values is given here, so only the structure can find these.
test.each([
  ['marked only in the other plan', { resource_changes: change({ before: { data: SECRET } }) }],
  ['in a block', { resource_drift: change({ after: { rule: [{ key: SECRET }] } }) }],
  ['in a block that was an object', { resource_changes: change({ before: { rule: { key: SECRET } } }) }],
  ['as the key of a marked map', { resource_changes: change({ before: { data: { [SECRET]: 1 } } }) }],
  ['unmarked, under a telling name', { resource_changes: change({ before: { admin_password: SECRET } }) }],
  ['in generated code', { resource_changes: change({ generated_config: SECRET }) }],
  ['in the prior state', { prior_state: state({ resources: [{ address: 'a.b', values: { data: SECRET } }] }) }],
  ['in an output', { planned_values: { outputs: { out: { value: SECRET } } } }],
  ['in a changed output', { output_changes: { out: { actions: ['update'], before: SECRET } } }],
  ['in a variable', { variables: { any: { value: SECRET } } }],
  ['in a default', { configuration: { root_module: { variables: { any: { default: SECRET } } } } }],
  ['in a literal', { configuration: { provider_config: { p: { expressions: { k: { constant_value: SECRET } } } } } }],
  ['in an unknown section', { something_new: [{ value: SECRET }] }],
])('a secret %s is hidden', (_, sections) => {
  expect(redacted(plan(sections))).not.toContain(SECRET);
});

test('a copy is hidden by its value, and the rest stays as it was', () => {
  const after = { url: 'db://long-secret@host', pin: 98765432, name: 'web', big: 'BIG' };
  const text = plan({ resource_changes: change({ after }) }).replace('"BIG"', '12345678901234567890123');
  const result = redacted(text, ['long-secret', '98765432']);
  expect(JSON.parse(result).resource_changes[0].change.after).toMatchObject({
    url: 'db://(sensitive)@host',
    pin: '(sensitive)',
    name: 'web',
  });
  expect(result).toContain('"big": 12345678901234567890123');
});
