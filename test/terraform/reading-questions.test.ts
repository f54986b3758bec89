import { expect, test } from '@jest/globals';
import { shareRehearsal } from '../../activities/survey/shared-answers.js';
import { readingQuestions } from '../../domain/terraform/reading-questions.js';

const state = (instance, { type = 'aws_thing', mode = 'managed' } = {}) =>
  JSON.stringify({
    resources: [{ mode, type, name: 'it', provider: 'aws', instances: [{ schema_version: 0, ...instance }] }],
  });
const object = (id, attributes = {}, rest = {}) => ({ attributes: { id, size: 1, tags: {}, ...attributes }, ...rest });
const asked = (id, attributes, rest = {}, options = {}) =>
  readingQuestions(state(object(id), options), state(object(id, attributes, rest), options));

test('a state that the old provider wrote itself asks nothing', () => {
  expect(asked('a', {})).toEqual([]);
  expect(asked('a', { size: 2 }, {}, { mode: 'data' })).toEqual([]);
});

test.each([
  ['a new attribute, whatever its value', [{ region: 'east' }], [{ region: 'west' }], true],
  ['a first identity, whatever its values', [{}, { identity: { name: 'a' } }], [{}, { identity: { name: 'b' } }], true],
  ['the same change of value', [{ size: '' }], [{ size: '' }], true],
  ['another new attribute', [{ region: 'east' }], [{ zone: 'east' }], false],
  ['another value', [{ size: '1' }], [{ size: '' }], false],
  ['a null for a value', [{ size: null }], [{ size: undefined }], false],
  ['another key inside an attribute', [{ tags: { a: 1 } }], [{ tags: { a: 2 } }], false],
  ['another schema version', [{ region: 'east' }], [{ region: 'east' }, { schema_version: 1 }], false],
  ['another identity version', [{}, { identity_schema_version: 0 }], [{}, { identity_schema_version: 1 }], false],
  ['another resource type', [{ region: 'east' }], [{ region: 'east' }, {}, { type: 'aws_other' }], false],
])('%s is the same question in two stacks: %j, %j, %s', (_, first, second, same) => {
  const [one, other] = [asked('a', ...first), asked('b', ...second)];
  expect(one).toHaveLength(1);
  expect(one[0] === other[0]).toBe(same);
});

test('only a yes to every question is shared', async () => {
  const campaign = {} as never;
  const rehearsed: string[] = [];
  const ask = (questions: string, answer: boolean) =>
    shareRehearsal(campaign, questions.split(''), async () => rehearsed.push(questions) > 0 && answer);
  expect(await Promise.all([ask('ab', false), ask('a', true)])).toEqual([false, true]);
  expect([await ask('ab', true), await ask('b', false), await ask('bc', false), await ask('c', true)]).toEqual([
    true,
    true,
    false,
    true,
  ]);
  expect(rehearsed).toEqual(['ab', 'a', 'ab', 'bc', 'c']);
});
