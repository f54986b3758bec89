import { stripVTControlCharacters as plain } from 'node:util';
import { expect, test } from '@jest/globals';
import { renderJournal } from '../../client/render/journal.js';
import { renderList } from '../../client/render/list.js';
import { progressFrame, progressLines } from '../../client/render/progress.js';
import { renderStackReport } from '../../client/render/stack-report.js';
import { renderStatus } from '../../client/render/status.js';
import { applied, atGate, cause, NOW, stack, status, wait, waiting } from './statuses.js';

const text = (shown) => plain(renderStatus(shown, NOW));

/** A gate with something in every section, each holding `name`. */
const fullGate = (name: string) =>
  atGate(
    {
      unexplained: ['c1'],
      causes: [{ ...cause('c1', 'allow-blocked', [name]), summary: `replaces ${name}` }],
      blocked: [{ cause: 'c1', count: 3, addresses: [`${name}: aws_db_instance.main`] }],
      changed: [{ stack: name, what: ['its lock entry changed'] }],
      coverage: { uncovered: { types: [`type ${name}`], modules: [], providers: [] }, suggested: [name] },
      unmatchedRules: [{ list: 'block', index: 0, rule: { address: 'module.gone.*' } }],
      required: 2,
      approvedBy: [name],
    },
    {
      stacks: [stack(name, { verdict: 'block', returnPath: 'none' })],
      campaign: { repository: name, base: 'main', leftOut: [name], checklist: [{ section: 'block', text: 'Look' }] },
      wait: wait({ dueAt: '2027-01-01T11:30:00.000Z' }),
    },
  );

test.each([
  'aws-6  hashicorp/aws 5.100.0 → 6.46.0  waiting for approval of canary',
  'Causes to explain\n  c1  block  upgrade  replaces db (db)',
  'Blocked\n  c1  db: aws_db_instance.main\n      and 2 more',
  'Changed since the last gate\n  db: its lock entry changed',
  'no backup can serve: db',
  'In no wave: db',
  'type db',
  'module.gone.*',
  '[ ] block: Look',
  'approvals  1 of 2: db',
  'Waiting for 1 more approver, since 2027-01-01 11:00:00Z. Overdue by 30 min.',
  'tfwave approve aws-6 --digest d1',
])('a gate shows %j', (expected) => {
  expect(text(fullGate('db'))).toContain(expected);
});

test('a pause shows each failure once, what is unmerged, the owner and the deadline', () => {
  const shown = text(
    waiting('operator', {
      reason: 'envs/dev: The check smoke failed.',
      problems: [
        { stack: 'envs/dev', kind: 'check', message: 'The check smoke failed.' },
        { stack: 'envs/qa', kind: 'apply', message: 'Access denied.' },
      ],
      stacks: [applied('envs/dev', { state: 'check-failed' })],
      rollbackOwner: 'sre@example.com',
      wait: wait({ rollbackDeadline: true }),
    }),
  );
  expect(shown.match(/smoke failed|Access denied/g)).toEqual(['smoke failed', 'Access denied']);
  expect(shown).toContain('Applied but not merged\n  envs/dev');
  expect(shown).toContain('the rollback owner, sre@example.com');
  expect(shown).toContain('Rollback deadline: 2027-01-01 15:00:00Z, in 3 h');
});

test.each([
  ['baseline', [], 'nothing to undo', 'Nothing: no object was destroyed.'],
  ['restore', [], 'state restore', 'Nothing: no object was destroyed.'],
  ['inverse-plan', ['aws_eip.a'], 'inverse plan', 'db: destroyed, and can only be made anew: aws_eip.a'],
  ['none', [], 'no way back', 'db: stays as the campaign left it, after update aws_eip.a'],
  ['unknown', [], 'no proven way back', 'Not known for 1 stack.'],
])('a rollback by %s says what cannot come back', (wayBack, lost, way, gone) => {
  const turnedBack = [{ stack: 'db', wayBack, lost, remoteChanges: [{ action: 'update', address: 'aws_eip.a' }] }];
  for (const shown of [atGate({ wave: 'rollback' }, { turnedBack }), status({ state: 'rolled-back', turnedBack })]) {
    expect(text(shown)).toContain(`db  ${way}`);
    expect(text(shown)).toContain(`What cannot come back\n  ${gone}`);
  }
});

test.each([
  ['rolled-back', 'remains'],
  ['waiting', 'no-way-back'],
  ['aborted', 'rolling-back'],
])('a rollback that is %s, with a stack that is %s, claims no success for it', (state, stackState) => {
  const turnedBack = [{ stack: 'db', applied: true, wayBack: 'restore', lost: [], remoteChanges: [] }];
  const shown = text(status({ state, turnedBack, stacks: [applied('db', { state: stackState })] }));
  expect(shown).toContain('db  not rolled back in full');
  expect(shown).toContain('What cannot come back\n  db: stays as the campaign left it');
});

test('5,000 stacks fit the screen, and those in trouble or at work stay on it', () => {
  const stacks = Array.from({ length: 5000 }, (_, index) => stack(`s${index}`));
  stacks[4000] = stack('broken', { state: 'survey-failed' });
  stacks[4999] = stack('busy', { state: 'pending', step: 'baseline plan' });
  const frame = progressFrame(status({ stacks }), 10, 0).map(plain);
  expect(frame).toHaveLength(10);
  expect(frame.join('\n')).toMatch(/broken.*\n.*busy.*baseline plan\n {2}and 4994 more stacks: 4994 surveyed$/);
  expect(text(status({ stacks })).split('\n').length).toBeLessThan(60);
});

test('a log gets a line only for news', () => {
  const before = status({ stacks: [stack('a'), stack('b'), stack('c')] });
  const stacks = [stack('a', { step: 'plan' }), stack('b', { state: 'applying' }), stack('c', { retrying: 'locked' })];
  const after = status({ stacks, noWorker: 'embedded' });
  expect(progressLines(before, after).map(plain).join('\n')).toMatch(
    /^b: applying\nc: retrying: locked\nNo worker is running.*tfwave up --detach$/s,
  );
  expect(progressLines(after, after)).toEqual([]);
});

test('hostile names stay text', () => {
  const name = 'x\u001b]0;title\u0007\u009b2J\u202e\r\nFORGED';
  const at = '2027-01-01T11:00:00.000Z';
  const paused = waiting('operator', {
    reason: name,
    notices: [name],
    startedBy: name,
    branch: name,
    problems: [{ stack: name, kind: 'check', message: name }],
    stacks: [applied(name, { retrying: name })],
    turnedBack: [{ stack: name, wayBack: 'none', lost: [name], remoteChanges: [{ action: 'delete', address: name }] }],
  });
  const report = {
    ...stack(name),
    survey: { at, findings: [], failure: { step: 'plan', diagnostics: [{ summary: name, detail: name, file: name }] } },
    applies: [{ at, backup: name, remoteChanges: [{ action: 'update', address: name }] }],
    secondPlans: [],
    checks: [{ at, name, outcome: 'failed', detail: name }],
  };
  for (const shown of [
    renderStatus(fullGate(name), NOW),
    renderStatus(paused, NOW),
    renderList([paused], NOW),
    progressFrame(paused, 20, 0).join('\n'),
    progressLines(undefined, paused).join('\n'),
    renderStackReport('aws-6', report as never),
    renderJournal([{ type: 'decision', at, kind: name, by: name, message: name, reason: name } as never]),
  ]) {
    const uncoloured = shown.replaceAll('\u001b[', '[');
    expect(uncoloured).toContain('\\u001b]0;title');
    expect(uncoloured.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    expect(uncoloured).not.toMatch(/^FORGED/m);
  }
});
