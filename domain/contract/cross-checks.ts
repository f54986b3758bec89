import { shortProviderAddress } from '../provider-address.js';
import { admits } from '../versions.js';
import { type KeyPath, nearest, type Problem, quoted } from './problems.js';
import type { Contract } from './schema.js';
import { type Target, targetsOf } from './targets.js';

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

function* targetProblems(path: KeyPath, target: Omit<Target, 'provider'>): Generator<Problem> {
  const { candidate_constraint: constraint, candidate_version: version } = target;
  if (constraint === undefined && version === undefined) {
    yield {
      path,
      message: 'needs candidate_constraint or candidate_version',
      next: 'Add one, such as candidate_constraint: "~> 6.0".',
    };
  } else if (constraint !== undefined && version !== undefined && !admits(constraint, version)) {
    yield { path: [...path, 'candidate_version'], message: `is outside candidate_constraint ${quoted(constraint)}` };
  }
}

/** With two variables, no difference could be put down to either. */
function bothAtOnce({ change }: Contract, provider: string): Problem {
  const { terraform_cli, candidate_cli, candidate_constraint, candidate_version, canary_stack, production_stacks } =
    change;
  const stacks = { canary_stack, production_stacks };
  const contracts = [
    { terraform_cli, candidate_cli, ...stacks },
    { provider, candidate_constraint, candidate_version, terraform_cli: candidate_cli, ...stacks },
  ].map((each) => `change: ${JSON.stringify(each)}`);
  return {
    path: ['change', 'candidate_cli'],
    message: `asks to move the CLI and ${provider} at once`,
    next: `Run two campaigns in turn, with these in place of "change". First:\n${contracts.join('\nThen:\n')}`,
  };
}

function* changeProblems(contract: Contract): Generator<Problem> {
  const { change } = contract;
  const { provider, candidate_cli, coupled } = change;
  if (provider === undefined) {
    const asksForProvider =
      change.candidate_constraint ?? change.candidate_version ?? change.current_lock ?? coupled[0];
    if (candidate_cli === undefined || asksForProvider) {
      yield {
        path: ['change'],
        message: 'needs "provider"',
        next: 'Add it, such as provider: hashicorp/aws. To upgrade the CLI, give only candidate_cli.',
      };
    }
    return;
  }
  if (candidate_cli !== undefined) yield bothAtOnce(contract, provider);
  yield* targetProblems(['change'], change);
  for (const [index, target] of coupled.entries()) yield* targetProblems(['change', 'coupled', index], target);
  yield* repeats(
    targetsOf(contract).map((target) => shortProviderAddress(target.provider)),
    (index) => ['change', 'coupled', index - 1, 'provider'],
  );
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
