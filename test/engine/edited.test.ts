import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { diffPlans, exitCodeOf } from '../../client/diff.js';
import { readPlan } from '../../domain/plan/read-plan.js';

const file = (name, part) => new URL(`../cases/${name}/${part}`, import.meta.url);
const load = (name, side) => JSON.parse(readFileSync(file(name, `${side}.plan.json`), 'utf8'));
const diff = (...plans) => diffPlans(...plans.map((plan) => readPlan(JSON.stringify(plan), 'plan')));
const cases = readdirSync(file('', '')).filter((name) => existsSync(file(name, 'candidate.plan.json')));

const ORDER_IS_FREE = new Set(['resource_changes', 'resource_drift', 'resources', 'child_modules']);
function reversed(value, name = '') {
  if (Array.isArray(value)) return (ORDER_IS_FREE.has(name) ? value.toReversed() : value).map((item) => reversed(item));
  if (typeof value !== 'object' || value === null) return value;
  // The members of users' own values are shown in the order in which they are printed.
  if (name === 'before' || name === 'after' || (name === 'values' && !value.root_module)) return value;
  const members = Object.entries(value).toReversed();
  return Object.fromEntries(members.map(([key, item]) => [key, reversed(item, key)]));
}

const flipped = (value) => (typeof value === 'boolean' ? !value : typeof value === 'number' ? value + 1 : `${value}x`);
const isKept = ({ mode, change }) => mode === 'managed' && ['no-op', 'update'].includes(change.actions.join());

describe.each(cases)('%s', (name) => {
  const plan = load(name, 'candidate');
  /** The verdict on each edit of one kept object, in a plan that is otherwise its own baseline. */
  const verdicts = (edits) =>
    (plan.resource_changes ?? []).flatMap((entry, index) =>
      (isKept(entry) ? edits(entry.change) : []).map((edit) => {
        const changed = { ...entry, change: { ...entry.change, ...edit } };
        return diff(plan, { ...plan, resource_changes: plan.resource_changes.with(index, changed) }).verdict;
      }),
    );
  const flips = ({ after }) =>
    Object.entries(after)
      .filter(([, value]) => typeof value !== 'object')
      .slice(0, 8)
      .map(([key, value]) => ({ after: { ...after, [key]: flipped(value) } }));

  test('is clean against itself, and gives the same output in any order', () => {
    expect(diff(plan, reversed(plan)).verdict).toBe('clean');
    const baseline = load(name, 'baseline');
    expect(diff(reversed(baseline), reversed(plan))).toEqual(diff(baseline, plan));
  });

  test('no flipped attribute passes, whatever the action says', () => {
    expect(verdicts(flips)).not.toContain('clean');
    expect(verdicts((change) => flips(change).map((edit) => ({ ...edit, actions: ['update'] })))).not.toContain(
      'clean',
    );
  });

  test('a destructive or unknown action blocks', () => {
    const actions = [['delete'], ['forget'], ['delete', 'create'], ['create', 'delete'], ['read'], ['shred'], []];
    expect(verdicts(() => actions.map((each) => ({ actions: each }))).filter((v) => v !== 'block')).toEqual([]);
  });
});

test.each(['1.3.9', '1.12.2', '1.13.5'])('a clean upgrade stays clean under version %s', (terraform_version) => {
  const plans = ['baseline', 'candidate'].map((side) => ({ ...load('random-clean-modules', side), terraform_version }));
  expect(exitCodeOf(diff(...plans))).toBe(0);
});

test("a new identity is no lock-out under OpenTofu's version 1.12", () => {
  const asTofu = (side) => {
    const plan = { ...load('aws-identity-lock-in', side), terraform_version: '1.12.6' };
    return JSON.parse(JSON.stringify(plan).replaceAll('registry.terraform.io', 'registry.opentofu.org'));
  };
  expect(diff(asTofu('baseline'), asTofu('candidate')).verdict).toBe('clean');
});
