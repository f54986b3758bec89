import { closest } from 'fastest-levenshtein';
import { z } from 'zod';
import { type Contract, changeSchema, contractSchema } from './schema.js';

export type KeyPath = PropertyKey[];

/** One fault in a contract. It never quotes a value that could be a secret. */
export interface Problem {
  path: KeyPath;
  message: string;
  next?: string | undefined;
}

/** Text from the contract, safe to print. */
export const quoted = (text: string): string => JSON.stringify(text.slice(0, 120)).replace(/\p{Cc}|\p{Cf}/gu, '?');

export function pathText(path: KeyPath): string {
  const part = (key: PropertyKey) => (typeof key === 'number' ? `[${key}]` : `.${quoted(String(key)).slice(1, -1)}`);
  return path.map(part).join('').slice(1) || 'the contract';
}

const KINDS: Record<string, string> = {
  string: 'text',
  object: 'a mapping of keys',
  record: 'a mapping',
  array: 'a list',
};

const wording: z.core.$ZodErrorMap = (issue) => {
  // The message carries the valid keys, which a finished issue no longer has.
  if (issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject)
    return Object.keys(issue.inst.shape).join(' ');
  if (issue.input === undefined) return 'is required';
  if (issue.input === null) return 'has no value';
  if (issue.code === 'invalid_type') return `must be ${KINDS[issue.expected] ?? issue.expected}`;
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.join(', ')}`;
  if (issue.code === 'invalid_key') return 'is not a valid name';
  if (issue.code === 'invalid_union') return 'must be a sentence or a rule';
  if (issue.code === 'too_small') return 'must not be empty';
  if (issue.code === 'too_big') return `must be at most ${issue.maximum} long`;
  return undefined;
};

function unknownKey(path: KeyPath, key: string, valid: string[]): Problem {
  const problem = { path: [...path, key], message: 'is not a known key' };
  if (path.length === 0 && Object.hasOwn(changeSchema.shape, key))
    return { ...problem, next: 'Indent it under "change".' };
  if (path.length === 1 && path[0] === 'change' && Object.hasOwn(contractSchema.shape, key)) {
    return { ...problem, next: 'Move it out of "change", to the top level.' };
  }
  if (key.includes(' ') && path.length > 1)
    return { ...problem, next: 'Put quotes around text that holds ":" or ",".' };
  return {
    ...problem,
    message: `is not a known key; did you mean "${closest(key.slice(0, 120), valid)}"?`,
    next: `Use one of: ${valid.join(', ')}.`,
  };
}

function problemsOf(issue: z.core.$ZodIssue, parent: KeyPath): (Problem & { unknown?: true })[] {
  const path = [...parent, ...issue.path];
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.slice(0, 1).map((key) => ({ ...unknownKey(path, key, issue.message.split(' ')), unknown: true }));
  }
  if (issue.code === 'invalid_union') {
    const [meant, ...rivals] = issue.errors.filter(
      (issues) => !issues.some((each) => each.code === 'invalid_type' && each.path.length === 0),
    );
    if (meant && rivals.length === 0) return meant.flatMap((each) => problemsOf(each, path));
  }
  const next: unknown = issue.code === 'custom' ? issue.params?.next : undefined;
  return [{ path, message: issue.message, next: typeof next === 'string' ? next : undefined }];
}

/** Unknown keys come first, since a misspelt key is also a missing one. */
export function parseShape(value: unknown): { contract: Contract } | { problems: Problem[] } {
  const result = contractSchema.safeParse(value, { error: wording });
  if (result.success) return { contract: result.data };
  const problems = result.error.issues.flatMap((issue) => problemsOf(issue, []));
  return { problems: [...problems.filter(({ unknown }) => unknown), ...problems.filter(({ unknown }) => !unknown)] };
}

/** The end of a message about a name that is not among `known`. */
export const nearest = (name: string, known: string[]): string =>
  known.length === 0 ? '' : `; did you mean ${quoted(closest(name.slice(0, 200), known))}?`;
