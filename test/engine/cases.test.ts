import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { diffPlans, exitCodeOf } from '../../client/diff.js';
import { renderChanges } from '../../client/render/changes.js';
import { renderDiff, renderDiffMarkdown } from '../../client/render/diff.js';
import { comparePlans } from '../../domain/attribution/compare-plans.js';
import { reviewFleet } from '../../domain/causes/review-fleet.js';
import { judgeSecondPlan } from '../../domain/convergence.js';
import { readPlan } from '../../domain/plan/read-plan.js';
import { secretsOfPlans } from '../../domain/redaction/index.js';
import { judgeReturnPath } from '../../domain/return-path.js';

const file = (name, part) => new URL(`../cases/${name}/${part}`, import.meta.url);
const json = (name, part) => JSON.parse(readFileSync(file(name, part), 'utf8'));
const plan = (name, part) => readPlan(readFileSync(file(name, `${part}.json`), 'utf8'), part);
const pair = (name) => ({ baseline: plan(name, 'baseline.plan'), candidate: plan(name, 'candidate.plan') });
const diffOf = (name) => diffPlans(pair(name).baseline, pair(name).candidate);
const having = (part) => readdirSync(file('', '')).filter((name) => existsSync(file(name, part)));

const tidy = (changes) =>
  changes
    .map(({ address, action, paths, origin, cause }) => ({
      address,
      action,
      origin: origin ?? cause,
      paths: paths.toSorted(),
    }))
    .sort((a, b) => a.address.localeCompare(b.address));

describe.each(having('candidate.plan.json'))('%s', (name) => {
  const { truth } = json(name, 'case.json');
  const { baseline, candidate } = pair(name);
  const diff = diffPlans(baseline, candidate);
  const remote = truth.changes.some(({ action }) => ['create', 'update', 'replace', 'delete'].includes(action));
  const returnPath = truth.oldProviderReadsNewState ? 'open' : remote ? 'none' : 'restore';
  const verdict = returnPath === 'none' ? 'block' : truth.verdict;

  test('gives its changes and their origins', () => {
    expect(tidy(diff.changes)).toEqual(tidy(truth.changes));
    for (const [address, origins] of Object.entries(truth.pathCauses ?? {})) {
      const { attributes } = diff.changes.find((change) => change.address === address)!;
      expect(Object.fromEntries(attributes.map(({ path, origin }) => [path, origin]))).toEqual(origins);
    }
    const outputs = diff.outputs.map(({ address, origin }) => [address.replace('output.', ''), origin]);
    expect(Object.fromEntries(outputs)).toEqual(truth.outputs ?? {});
    expect(diff.vanished).toMatchObject(truth.vanished ?? []);
    for (const [address, paths] of Object.entries(truth.dataSources ?? {})) {
      const { values } = diff.dataSources.find((source) => source.address === address)!;
      expect(values.map(({ path }) => path).sort()).toEqual(paths);
    }
  });

  test('gives its verdict and return path from the plans alone', () => {
    expect(diff.verdict).toBe(verdict);
    expect(diff.returnPath ?? 'open').toBe(returnPath);
    expect(exitCodeOf(diff)).toBe(verdict === 'block' ? 3 : verdict === 'review' || truth.changes.length > 0 ? 2 : 0);
  });

  test('gives them with a rehearsal too', () => {
    const judged = judgeReturnPath({ baseline, candidate, oldProviderReads: truth.oldProviderReadsNewState });
    const comparison = JSON.parse(JSON.stringify(comparePlans({ baseline, candidate, key: 'k' })));
    const { verdicts } = reviewFleet({
      stacks: [{ name, wave: 'canary', canary: true, comparison, returnPath: judged }],
    });
    expect([judged, verdicts[name]]).toEqual([returnPath, verdict]);
  });

  test('judges the second plan', () => {
    const { outcome } = judgeSecondPlan({ baseline, applied: candidate, second: plan(name, 'second.plan') });
    const neverConverged = truth.changes.some(({ cause }) => cause !== 'upgrade');
    expect(outcome).toBe(truth.converges ? 'empty' : neverConverged ? 'explained' : 'keeps-changing');
  });

  test('shows no secret', () => {
    const comparison = comparePlans({ baseline, candidate, key: 'k' });
    const shown =
      JSON.stringify([diff, comparison]) + renderDiff(diff) + renderDiffMarkdown(diff) + renderChanges(comparison);
    const secrets = secretsOfPlans([baseline, candidate]).filter((secret) => secret.length > 5);
    expect(secrets.filter((secret) => shown.includes(JSON.stringify(secret).slice(1, -1)))).toEqual([]);
  });
});

test.each(having('candidate.errored-plan.json'))('%s: a failed plan must be fixed', (name) => {
  const diff = diffPlans(plan(name, 'baseline.plan'), plan(name, 'candidate.errored-plan'));
  expect(diff.verdict).toBe('block');
  expect(diff.causes[0]).toMatchObject({ kind: 'errored-plan', needs: 'fix' });
});

test('an inverse plan that undoes encryption blocks', () => {
  const name = 'aws-redshift-changed-defaults';
  const plans = { baseline: plan(name, 'baseline.plan'), candidate: plan(name, 'rollback.plan') };
  const comparison = comparePlans({ ...plans, key: 'k', stateMoved: true });
  const { causes } = reviewFleet({ stacks: [{ name, wave: 'w', canary: false, comparison, returnPath: null }] });
  const blocking = causes.filter(({ severity }) => severity === 'block');
  expect(new Set(blocking.map(({ attribute }) => attribute))).toEqual(new Set(['encrypted', 'publicly_accessible']));
});

test('two plans of the same thing have one digest, though their clocks differ', () => {
  const { baseline, candidate } = pair('null-always-replace-noise');
  const lines = (other) => comparePlans({ baseline, candidate: other, key: 'k' }).digestLines;
  expect(lines(candidate)).toEqual(lines(baseline));
  expect(lines(candidate)).toHaveLength(6);
});

test.each([
  ['tls-request-knock-on', 'terraform_data', 'tls_cert_request'],
  ['tls-max-path-length-replace', 'output', 'tls_self_signed_cert'],
])('%s: the change of %s stands under that of %s', (name, effect, source) => {
  const { causes } = diffOf(name);
  const { causedBy } = causes.find(({ type }) => type === effect)!;
  expect(causes.find(({ id }) => id === causedBy)).toMatchObject({ type: source, kind: 'forced-replacement' });
});

test('a change that a data source leads to names it', () => {
  expect(renderDiff(diffOf('archive-hash-change'))).toContain(
    'terraform_data.deploy (follows from data.archive_file.fn)',
  );
});
