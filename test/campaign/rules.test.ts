import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { decide } from '../../domain/campaign/decide.js';
import { presentGate, unexplained } from '../../domain/campaign/gates.js';
import { decodeRows, encodeRows, headlineOf } from '../../domain/campaign/headline.js';
import { checkId } from '../../domain/campaign/id.js';
import { rollbackScope } from '../../domain/campaign/rollback-scope.js';
import { applyOrder, canTurnBack, readyToLand } from '../../domain/campaign/stacks.js';
import { newCampaign } from '../../domain/campaign/state.js';
import { openWait } from '../../domain/campaign/waits.js';
import { mocksInUse } from '../../domain/terraform/mock-outputs.js';
import { markOf, sameState, withSerial } from '../../domain/terraform/state.js';

const stack = (name, wave, root = name, dependsOn = []) => ({
  name,
  wave,
  root,
  dependsOn,
  hasChecks: false,
  needed: true,
  definition: '',
});
const person = (role) => ({ name: `${role}@example.com`, key: `key-${role}` });
const names = (stacks) => stacks.map(({ name }) => name);

function campaign(stacks = [stack('dev', 'canary')], approvals = {}) {
  const waves = ['canary', 'production'].map((name) => ({ name, soakMs: 0, checkEveryMs: 1 }));
  const outline = {
    frozen: '',
    provider: 'p',
    version: '2.0.0',
    stacks,
    waves,
    rootsLeftOut: [],
    rollback: {},
    parallel: 2,
  };
  const start = { id: 'c', nonce: 'n', startedBy: person('ops'), startedAt: 0, surveyOnly: false };
  return newCampaign(start, { ...outline, approvals: { required: 1, from: [], remindAfterMs: 1, ...approvals } });
}

function atGate(state, needs: string[] = []) {
  const causes = needs.map((each, index) => ({ id: `c${index}`, needs: each, waves: ['canary'] }));
  state.review = { ref: 'r', direction: 'forward', digests: [], causes };
  presentGate(state, 'canary', 'digest');
  openWait(state, { kind: 'approval', wave: 'canary', digest: 'digest' }, 0);
  return state;
}

let requests = 0;
const rule = (state, kind, fields = {}, by = person('sec')) =>
  decide(
    state,
    { kind, requestId: `r${++requests}`, by: by.name, answers: state.wait?.id, ...fields },
    { by, now: 0, draining: false },
  );

describe('a gate', () => {
  test.each([
    ['nothing', undefined, true],
    ['explanation', undefined, false],
    ['explanation', false, true],
    ['allow-blocked', false, false],
    ['allow-blocked', true, true],
    ['fix', true, false],
  ])('with a cause that needs %s, explained with allowBlocked %s, passes: %s', (needs, allowBlocked, passes) => {
    const state = atGate(campaign(), [needs]);
    if (allowBlocked !== undefined) rule(state, 'explain', { causes: ['c0'], reason: 'Why', allowBlocked });
    expect(rule(state, 'approve', { digest: 'digest' }).accepted).toBe(passes);
  });

  test('keeps its approvals for the same digest only, and while the causes stay explained', () => {
    const state = atGate(campaign(), ['explanation']);
    rule(state, 'explain', { causes: ['c0'], reason: 'Why' });
    rule(state, 'approve', { digest: 'digest' });
    expect(presentGate(state, 'canary', 'digest')).toBe(true);
    state.review.causes[0].needs = 'allow-blocked';
    expect(presentGate(state, 'canary', 'digest')).toBe(false);
    expect(presentGate(state, 'canary', 'other')).toBe(false);
    expect(state.gate).toMatchObject({ approvals: [], previous: 'r' });
  });

  test('is passed by no sequence of decisions that lacks a quorum, the digest or an explanation', () => {
    const decision = fc.record({
      kind: fc.constantFrom('approve', 'approve', 'explain', 'withdraw', 'reject', 'pause', 'resume'),
      by: fc.constantFrom(
        person('ops'),
        person('sec'),
        person('dba'),
        person('dev'),
        { name: 'sec@example.com' },
        { ...person('dba'), key: 'key-sec' },
      ),
      digest: fc.constantFrom('digest', 'digest', 'wrong'),
    });
    let passed = 0;
    fc.assert(
      fc.property(fc.array(decision, { maxLength: 60, size: 'max' }), (decisions) => {
        const state = atGate(campaign(undefined, { required: 2, from: names(['ops', 'sec', 'dba'].map(person)) }), [
          'explanation',
        ]);
        for (const { kind, by, digest } of decisions) {
          rule(state, kind, { digest, causes: ['c0'], reason: 'Why' }, by);
          if (!state.wait && !presentGate(state, 'canary', 'digest'))
            openWait(state, { kind: 'approval', wave: 'canary', digest: 'digest' }, 0);
          if (!state.gate.passed) continue;
          passed += 1;
          expect(unexplained(state, 'canary')).toEqual([]);
          expect(names(state.gate.approvals).sort()).toEqual(['dba@example.com', 'sec@example.com']);
          expect(new Set(state.gate.approvals.map(({ key }) => key ?? 'key-sec')).size).toBe(2);
        }
      }),
      { seed: 1, numRuns: 400 },
    );
    expect(passed).toBeGreaterThan(0);
  });
});

test.each(['explain', 'approve', 'reject', 'resume', 'skip', 'resolve', 'amend'])(
  'a late %s cannot answer the next wait',
  (kind) => {
    const state = atGate(campaign(), ['explanation']);
    const answers = state.wait.id;
    rule(state, 'pause');
    const fields = { answers, digest: 'digest', causes: ['c0'], reason: 'Why', stack: 'dev', outcome: 'replan' };
    expect(rule(state, kind, fields)).toMatchObject({ accepted: false, message: expect.stringContaining(answers) });
    expect(headlineOf(state, false).waitingFor).toBe('operator');
  },
);

test('stacks go by wave and dependency, and come back in reverse', () => {
  const state = campaign([
    stack('app', 'production', 'app', ['net', 'dev']),
    stack('net', 'production'),
    stack('dev', 'canary'),
  ]);
  expect(applyOrder(state, state.stacks, 'forward').map(names)).toEqual([['dev'], ['net'], ['app']]);
  expect(applyOrder(state, state.stacks, 'back').map(names)).toEqual([['app'], ['net'], ['dev']]);
});

test.each([
  ['surveyed', []],
  ['skipped', []],
  ['verified', ['dev', 'prod']],
])('a shared root whose other stack is %s lands %j', (step, landing) => {
  const state = campaign([stack('dev', 'canary', 'app'), stack('prod', 'production', 'app')]);
  Object.assign(state.stacks[0], { step: 'verified' });
  Object.assign(state.stacks[1], { step });
  expect(names(readyToLand(state, 'forward'))).toEqual(landing);
});

test('a rollback of one stack takes the others of its root only once that is merged', () => {
  const { stacks } = campaign([stack('dev', 'canary', 'app'), stack('prod', 'production', 'app')]);
  expect(names(rollbackScope(stacks, { stack: 'dev' }, canTurnBack))).toEqual(['dev']);
  stacks[0].merged = true;
  expect(names(rollbackScope(stacks, { stack: 'dev' }, canTurnBack))).toEqual(['dev', 'prod']);
  expect(rollbackScope(stacks, { wave: 'late' }, canTurnBack)).toContain('no wave late');
});

test.each([
  [{ step: 'applying' }, '3', { state: 'applying', held: true }],
  [{ step: 'verified', touched: true }, '9', { state: 'verified', appliedUnmerged: true, held: true }],
  [{ step: 'verified' }, '9', { held: false }],
  [{ step: 'landed', touched: true, merged: true }, 'a', { state: 'merged', held: false, canTurnBack: true }],
  [{ step: 'verified', direction: 'back', touched: true, merged: true }, 'd', { state: 'rolling-back', held: true }],
  [{ step: 'skipped', direction: 'back', touched: true }, 'g', { state: 'remains', appliedUnmerged: true }],
])('%j is stored under the code %s', (progress, code, row) => {
  const rows = encodeRows([{ ...campaign().stacks[0], verdict: 'review', returnPath: 'none', ...progress }]);
  expect(rows.slice(0, 3)).toBe(`${code}23`);
  expect(decodeRows(rows)).toMatchObject([{ verdict: 'review', returnPath: 'none', ...row }]);
});

test.each(['', '..', 'a/b', '-a', 'a..b', 'a.lock', 'a b', 'a'.repeat(64)])('%j is no id', (id) => {
  expect(() => checkId(id)).toThrow('cannot be');
});

test('a state is known by its content, and an absent one is no state', () => {
  const state = (size, cli = '1.15.5') =>
    `{"terraform_version": "${cli}", "serial": 3, "lineage": "l", "outputs": {"n": ${size}}}`;
  expect(sameState(markOf(state('9007199254740993')), markOf(state('9007199254740992')))).toBe(false);
  expect(sameState(markOf(state(1)), markOf(state(1, '1.3.9')))).toBe(true);
  expect(markOf(withSerial(state(1), 8))?.serial).toBe(8);
  expect([markOf(''), markOf('{"serial": 0, "lineage": ""}')]).toEqual([undefined, undefined]);
});

test.each([
  [undefined, {}, ['id', 'net']],
  [undefined, { other: 1 }, []],
  ['shallow', { id: 'real', net: {} }, []],
  ['shallow', { id: 'real' }, ['net']],
  ['deep_map_only', { id: 'real', net: {} }, ['net.cidr']],
])('with the merge strategy %s and the outputs %j, Terragrunt mocks %j', (strategy, real, mocks) => {
  const dependency = {
    config_path: '',
    mock_outputs: { id: 'mock', net: { cidr: 'mock' } },
    mock_outputs_merge_strategy_with_state: strategy,
  };
  expect(mocksInUse(dependency, real)).toEqual(mocks);
});

test.each([
  [{ kind: 'unknown-outcome' }, true],
  [{ kind: 'apply' }, true],
  [{ kind: 'apply', code: 'never-started' }, false],
])('a stack stopped by %j can be declared applied: %s', (problem, accepted) => {
  const state = campaign();
  Object.assign(state.stacks[0], { step: 'surveyed', problem });
  openWait(state, { kind: 'operator', reason: 'Stopped' }, 0);
  expect(rule(state, 'resolve', { stack: 'dev', outcome: 'applied' }).accepted).toBe(accepted);
});
