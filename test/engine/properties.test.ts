import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { diffPlans } from '../../client/diff.js';
import { renderChanges } from '../../client/render/changes.js';
import { renderDiff, renderDiffMarkdown } from '../../client/render/diff.js';
import { comparePlans } from '../../domain/attribution/compare-plans.js';
import { LATER, planOf } from './plans.js';

const holds = (arbitrary, check) => fc.assert(fc.property(arbitrary, check), { seed: 3, numRuns: 200 });

const name = fc.constantFrom('id', 'size', 'tags', 'tags_all', 'rule', 'encrypted', 'region', 'constructor');
const valuesOf = (...more) => {
  const scalar = fc.constantFrom(null, '', 'a', 'b', 0, 1, true, false, 'true', '{"a":1}', '{ "a": 1 }', ...more);
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      scalar,
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(name, tie('value'), { maxKeys: 3 }),
    ),
  }));
  return fc.dictionary(name, value, { maxKeys: 4 });
};
const [before, after] = [valuesOf(), valuesOf(LATER)];
const change = fc.oneof(
  fc.record({ before }),
  fc.record({ after }),
  fc.record({ before, after }),
  fc.record({ before, after, actions: fc.constant(['no-op']) }),
  fc.record({ before, after, forces: fc.array(fc.tuple(name), { maxLength: 2 }) }),
  fc.record({ before, after: fc.constant(null), actions: fc.constantFrom(['delete'], ['forget']) }),
);
const addressed = (changes) => changes.map((each, i) => ({ address: `aws_${'xy'[i % 2]}.a[${i}]`, ...each }));
const resources = fc.array(change, { maxLength: 5 }).map(addressed);
const twoPlans = fc.tuple(resources, resources);

test('a plan against itself has no upgrade cause', () =>
  holds(resources, (all) => {
    const { verdict, causes, changes } = diffPlans(planOf(all), planOf(all));
    expect([verdict, [...causes, ...changes].filter(({ origin }) => origin !== 'drift')]).toEqual(['clean', []]);
  }));

test('resource order never matters', () =>
  holds(twoPlans, ([a, b]) => {
    const compare = (baseline, candidate) =>
      comparePlans({ baseline: planOf(baseline), candidate: planOf(candidate), key: 'k' });
    expect(compare(a.toReversed(), b.toReversed())).toEqual(compare(a, b));
  }));

test('no delete or replace goes unreported, and a new one blocks', () =>
  holds(twoPlans, ([a, b]) => {
    const [baseline, candidate] = [planOf(a), planOf(b)];
    const { verdict, causes, changes } = diffPlans(baseline, candidate);
    for (const { address, action } of candidate.changes.values()) {
      if (action !== 'delete' && action !== 'replace') continue;
      expect(changes).toContainEqual(expect.objectContaining({ address, action }));
      const blocking = causes.filter((cause) => cause.action === action && cause.needs === 'allow-blocked');
      expect(blocking.flatMap(({ members }) => members.map((member) => member.address))).toContain(address);
      expect(verdict === 'block' || baseline.changes.get(address)?.action === action).toBe(true);
    }
  }));

test("every change is in a cause, and the upgrade's are in one of the upgrade's", () =>
  holds(twoPlans, ([a, b]) => {
    const { causes, changes } = diffPlans(planOf(a), planOf(b));
    for (const { address, origin } of changes) {
      const own = causes.filter((cause) => cause.action && (origin === 'drift' || cause.origin !== 'drift'));
      expect(own.flatMap(({ members }) => members.map((member) => member.address))).toContain(address);
    }
  }));

test('no marked secret reaches any output', () => {
  const secret = fc.string({ unit: 'grapheme', maxLength: 8 }).map((text) => `S3CR${text}T0KEN`);
  const places = [
    (s) => s,
    (s) => [s, 'a'],
    (s) => ({ [s]: 'a' }),
    (s) => [{ size: `a ${s} b` }],
    (s) => JSON.stringify({ size: [s] }),
    (s) => JSON.stringify({ [s]: 1 }),
  ];
  const place = fc.constantFrom(...places);
  holds(
    fc.tuple(secret, place, place, fc.boolean(), before, change),
    ([s, marked, copied, inBaseline, rest, shape]) => {
      const both = (marks) => [
        { address: 'aws_x.source', before: { pin: s, rule: marked(`${s}1`) }, after: { rule: marked(`${s}2`) }, marks },
        { address: 'aws_x.copy', ...shape, before: { ...rest, copy: copied('a') }, after: { copy: copied(s) } },
        { address: `aws_x.keyed[${JSON.stringify(s)}]`, before: { id: s }, after: { id: `${s}/2` }, forces: [['id']] },
      ];
      const marks = { pin: true, rule: true };
      const baseline = planOf(both(inBaseline ? marks : {}).map((each) => ({ ...each, after: undefined })));
      const candidate = planOf(both(inBaseline ? {} : marks));
      const [diff, comparison] = [diffPlans(baseline, candidate), comparePlans({ baseline, candidate, key: 'k' })];
      const shown = [
        JSON.stringify([diff, comparison]),
        renderDiff(diff),
        renderDiffMarkdown(diff),
        renderChanges(comparison),
      ];
      expect(shown.join()).not.toMatch(/S3CR|T0KEN/);
    },
  );
});
