import { admits } from '../versions.js';
import { type KeyPath, nearest, type Problem, quoted } from './problems.js';
import type { Contract } from './schema.js';

export const MAX_STACKS = 5000;

export const isBuiltInWave = (name: string): boolean => name === 'canary' || name === 'production';

function* repeats(names: string[], pathOf: (index: number) => KeyPath): Generator<Problem> {
  const seen = new Set<string>();
  for (const [index, name] of names.entries()) {
    if (seen.has(name))
      yield { path: pathOf(index), message: `repeats ${quoted(name)}`, next: 'Keep one, or rename it.' };
    seen.add(name);
  }
}

function* changeProblems({ change }: Contract): Generator<Problem> {
  const { candidate_constraint: constraint, candidate_version: version } = change;
  if (constraint === undefined && version === undefined) {
    yield {
      path: ['change'],
      message: 'needs candidate_constraint or candidate_version',
      next: 'Add one, such as candidate_constraint: "~> 6.0".',
    };
  } else if (constraint !== undefined && version !== undefined && !admits(constraint, version)) {
    yield { path: ['change', 'candidate_version'], message: `is outside candidate_constraint ${quoted(constraint)}` };
  }
}

function* waveProblems(contract: Contract): Generator<Problem> {
  // Branch names that differ only in case collide on some file systems.
  yield* repeats(
    contract.waves.map(({ name }) => name.toLowerCase()),
    (index) => ['waves', index, 'name'],
  );
  for (const [index, { name, stacks }] of contract.waves.entries()) {
    if (stacks.length === 0 && !isBuiltInWave(name)) yield { path: ['waves', index], message: 'needs "stacks"' };
    const misplaced =
      name === 'production' &&
      stacks.length > 0 &&
      contract.waves.slice(index + 1).some((wave) => !isBuiltInWave(wave.name));
    if (misplaced) {
      yield {
        path: ['waves', index],
        message: 'is not last, but "production" always runs last',
        next: 'Move it to the end, or rename it.',
      };
    }
  }
  const known = new Set(['canary', 'production', ...contract.waves.map(({ name }) => name)]);
  for (const key of ['windows', 'freezes'] as const) {
    for (const [index, { waves = [] }] of contract[key].entries()) {
      const name = waves.find((each) => !known.has(each));
      if (name)
        yield { path: [key, index, 'waves'], message: `names no wave: ${quoted(name)}${nearest(name, [...known])}` };
    }
  }
}

/** Faults that only show across keys. */
export function* crossChecks(contract: Contract): Generator<Problem> {
  yield* changeProblems(contract);
  if (contract.stacks.length > MAX_STACKS) {
    yield {
      path: ['stacks'],
      message: `has more than ${MAX_STACKS} entries`,
      next: 'Split the estate into several campaigns.',
    };
  }
  yield* repeats(
    contract.stacks.map(({ name, root }) => name ?? root ?? '.'),
    (index) => ['stacks', index, 'name'],
  );
  yield* waveProblems(contract);

  const checks = contract.checks.map(({ name }) => name);
  yield* repeats(checks, (index) => ['checks', index, 'name']);
  for (const [index, rule] of contract.allowed.entries()) {
    if (typeof rule === 'string' || rule.check === undefined || checks.includes(rule.check)) continue;
    yield {
      path: ['allowed', index, 'check'],
      message: `names no check: ${quoted(rule.check)}${nearest(rule.check, checks)}`,
      next: 'Define it under "checks".',
    };
  }

  const { required, from } = contract.approvals;
  yield* repeats(
    from.map((person) => person.toLowerCase()),
    (index) => ['approvals', 'from', index],
  );
  if (from.length > 0 && required > from.length) {
    yield {
      path: ['approvals', 'required'],
      message: `is ${required}, but "from" names only ${from.length}`,
      next: 'Name more approvers, or require fewer.',
    };
  }
}
