import { IANAZone } from 'luxon';
import { z } from 'zod';
import { DURATION, durationMs } from '../duration.js';
import { exactVersion, isConstraint } from '../versions.js';

export const line = z
  .string()
  .trim()
  .min(1, 'must not be empty')
  .max(2000)
  .regex(/^\P{Cc}*$/u, 'must be one line, without control characters');

export const sentence = z.string().trim().min(1, 'must not be empty').max(2000);

/** One value or a list of them, read as a list. */
export const oneOrList = <Item extends z.ZodType>(item: Item) =>
  z
    .preprocess(
      (value) => (Array.isArray(value) || value === undefined || value === null ? value : [value]),
      z.array(item),
    )
    .meta({ oneOrList: true });

export const listOf = <Item extends z.ZodType>(item: Item) => oneOrList(item).default([]);

/** One of some words, in any letter case. */
export const word = <const Words extends readonly [string, ...string[]]>(words: Words) =>
  z.preprocess((value) => (typeof value === 'string' ? value.trim().toLowerCase() : value), z.enum(words));

export const flag = z.preprocess(
  (value) => (typeof value === 'string' ? (z.stringbool().safeParse(value.trim()).data ?? value) : value),
  z.boolean('must be true or false'),
);

export const count = z.preprocess(
  (value) => (typeof value === 'string' && /^\s*\d+\s*$/.test(value) ? Number(value) : value),
  z.int('must be a whole number').min(1, 'must be at least 1'),
);

export const duration = z
  .string()
  .overwrite((text) => text.replaceAll(' ', '').toLowerCase().replace(/^0$/, '0s'))
  .regex(DURATION, { error: 'must be a duration with a unit (ms, s, m, h or d), such as 30m', abort: true })
  .refine((text) => durationMs(text) <= durationMs('365d'), 'must be at most 365d');

export const positiveDuration = duration.refine((text) => durationMs(text) > 0, 'must be longer than zero');

export const version = line
  .refine((text) => exactVersion(text) !== undefined, 'must be one exact version, such as 6.46.0')
  .overwrite((text) => exactVersion(text) ?? text);

export const constraint = line.refine(isConstraint, 'must be a version constraint, such as "~> 6.0"');

export const zone = line.refine(
  (name) => IANAZone.isValidZone(name),
  'must be a time zone, such as Europe/Paris or UTC',
);

/** `./a/`, `a\b` and `a/../b` become `a`, `a/b` and `b`; the top is `.`. */
export function normalPath(path: string): string {
  const segments: string[] = [];
  for (const segment of path.split(/[\\/]/)) {
    if (segment === '..' && segments.length > 0 && segments.at(-1) !== '..') segments.pop();
    else if (segment !== '' && segment !== '.') segments.push(segment);
  }
  return segments.join('/') || '.';
}

export const isAbsolute = (path: string): boolean => /^([\\/]|~[\\/]|[A-Za-z]:[\\/])/.test(path);

export const leavesRepository = (path: string): boolean => `${normalPath(path)}/`.startsWith('../');

export const relativePath = line
  .refine((path) => !isAbsolute(path), 'must be a relative path, inside the repository')
  .overwrite(normalPath);

export const repositoryPath = relativePath.refine((path) => !leavesRepository(path), 'must stay inside the repository');

/** Safe as one part of a git branch name, and as a word in a shell. */
export const label = line
  .regex(/^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$/, 'must be up to 63 letters, digits, ".", "_" or "-", such as low-impact')
  .refine((name) => !/\.\.|\.$|\.lock$/.test(name), 'must not hold "..", or end in "." or ".lock"');

export const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function tidyRuleValue(key: string, value: unknown): unknown {
  if (key === 'action' || key === 'category') return typeof value === 'string' ? value.trim().toLowerCase() : value;
  if (key === 'types' || key === 'paths') return [value].flat();
  if (key === 'stacks')
    return [value].flat().map((name) => (typeof name === 'string' && name ? normalPath(name) : name));
  return value;
}

/** Lets a rule or a risk row be written as loosely as the rest: words in any case, one value for a list. */
export const lenient = <Rule extends z.ZodType>(rule: Rule) =>
  z.preprocess(
    (value) =>
      isMapping(value)
        ? Object.fromEntries(Object.entries(value).map(([key, each]) => [key, tidyRuleValue(key, each)]))
        : value,
    rule,
  );
