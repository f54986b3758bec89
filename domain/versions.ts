import semver from 'semver';
import { TfwaveError } from './errors.js';

// In the order in which Terraform lists terms that share a version.
const OPERATORS = ['>', '>=', '=', '~>', '<=', '<', '!='] as const;
const TERM = /^(>=|<=|!=|~>|>|<|=)?\s*v?(\d{1,15}(?:\.\d{1,15}){0,2})(-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?$/;

interface Term {
  operator: (typeof OPERATORS)[number];
  /** Padded to three numbers. */
  version: string;
  /** Whether the patch number was written, which decides how far `~>` reaches. */
  hasPatch: boolean;
  text: string;
}

function termOf(text: string): Term | undefined {
  const [, written = '=', numbers, prerelease = ''] = TERM.exec(text) ?? [];
  const operator = OPERATORS.find((known) => known === written);
  if (numbers === undefined || operator === undefined) return undefined;
  const [major, minor = 0, patch] = numbers.split('.').map(Number);
  const version = semver.valid(`${major}.${minor}.${patch ?? 0}${prerelease}`);
  return version === null ? undefined : { operator, version, hasPatch: patch !== undefined, text };
}

const piecesOf = (constraint: string): string[] =>
  constraint.trim() === '' ? [] : constraint.split(',').map((piece) => piece.trim());

function termsOf(constraint: string): Term[] {
  return piecesOf(constraint).map((piece) => {
    const term = termOf(piece);
    if (term) return term;
    throw new TfwaveError(
      'constraint-invalid',
      `${JSON.stringify(constraint)} is not a version constraint.`,
      'Write it as Terraform does, such as "~> 6.0" or ">= 5.0, < 7.0".',
    );
  });
}

/** The first version that `~>` no longer admits. */
const ceilingOf = ({ version, hasPatch }: Term): string =>
  hasPatch ? `${semver.major(version)}.${semver.minor(version) + 1}.0` : `${semver.major(version) + 1}.0.0`;

function holds(term: Term, version: string): boolean {
  if (term.operator !== '~>') return semver.cmp(version, term.operator, term.version);
  return semver.gte(version, term.version) && semver.lt(version, `${ceilingOf(term)}-0`);
}

export const isConstraint = (text: string): boolean => piecesOf(text).every((piece) => termOf(piece) !== undefined);

/** The version that `6.1`, `v6.1.0` or `= 6.1.0` names, in full; undefined for a range or anything else. */
export function exactVersion(text: string): string | undefined {
  const term = termOf(text.trim());
  return term?.operator === '=' ? term.version : undefined;
}

export const compareVersions = (a: string, b: string): number => semver.compare(a, b);

/** Whether Terraform may select `version`. It selects a prerelease only when a term names it exactly. */
export function admits(constraint: string, version: string): boolean {
  const terms = termsOf(constraint);
  const named = terms.some((term) => term.operator === '=');
  return (named || semver.prerelease(version) === null) && terms.every((term) => holds(term, version));
}

/**
 * A constraint that admits all that `constraint` does, and `version` too. Terraform has no "or", so only the bounds
 * in the way move: an upper one to the candidate constraint's own ceiling, or to `version` if it has none.
 */
export function widen(constraint: string, candidateConstraint: string, version: string): string {
  if (admits(constraint, version)) return constraint;
  if (semver.prerelease(version) !== null) {
    throw new TfwaveError(
      'constraint-cannot-widen',
      `"${constraint}" cannot be widened to ${version}: a prerelease has to be pinned exactly.`,
      'Choose a final release.',
    );
  }
  const ceiling = termsOf(candidateConstraint).find(
    (term) => ['~>', '<', '<='].includes(term.operator) && holds(term, version),
  );
  const upper = ceiling?.operator === '~>' ? `< ${ceilingOf(ceiling)}` : (ceiling?.text ?? `<= ${version}`);
  const lower = `>= ${version}`;
  const pieces = termsOf(constraint).flatMap((term) => {
    if (holds(term, version)) return [term.text];
    const above = semver.gt(version, term.version);
    const own = term.text.replace(/^[~>=\s]+/, '');
    switch (term.operator) {
      case '!=':
        return [];
      case '>':
      case '>=':
        return [lower];
      case '<':
      case '<=':
        return [upper];
      case '=':
        return above ? [`>= ${own}`, upper] : [lower, `<= ${own}`];
      case '~>':
        return above ? [`>= ${own}`, upper] : [lower, `< ${ceilingOf(term)}`];
    }
  });
  return pieces.length === 0 ? '>= 0' : [...new Set(pieces)].join(', ');
}

/** The `constraints` line of a lock entry: the terms of all constraints, spelled and ordered as Terraform does. */
export function mergeConstraints(constraints: readonly string[]): string {
  const rank = (term: Term) => OPERATORS.indexOf(term.operator) * 2 + (term.hasPatch ? 0 : 1);
  const spell = ({ operator, version, hasPatch }: Term) => {
    if (operator === '=') return version;
    return `${operator} ${operator === '~>' && !hasPatch ? version.replace(/^(\d+\.\d+)\.0/, '$1') : version}`;
  };
  const terms = constraints.flatMap(termsOf).sort((a, b) => semver.compare(a.version, b.version) || rank(a) - rank(b));
  return [...new Set(terms.map(spell))].join(', ');
}

export function requireAdmitted(constraint: string | undefined, version: string): void {
  if (constraint === undefined || admits(constraint, version)) return;
  throw new TfwaveError(
    'constraint-excludes-version',
    `"${constraint}" does not admit ${version}.`,
    'Make change.candidate_constraint and change.candidate_version agree.',
  );
}
