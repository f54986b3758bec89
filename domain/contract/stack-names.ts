import picomatch from 'picomatch';
import { TfwaveError } from '../errors.js';
import { nearest, quoted } from './problems.js';

/** Finds stacks by name or glob. `where` is the key of the contract that asks. */
export type FindStacks = (patterns: string[], where: string) => string[];

/** `*` stays within one directory and `**` crosses them, unless `anyDepth`. A pattern that finds nothing is an error. */
export function stackFinder(names: string[], { anyDepth = false } = {}): FindStacks {
  const known = new Set(names);
  const sorted = names.toSorted();
  const found = new Map<string, string[]>();

  /** Only names that share the glob's fixed start are tried, so a glob for each stack stays linear. */
  function matching(pattern: string): string[] {
    const [prefix = ''] = pattern.split(/[*?[{(!+@]/);
    let low = 0;
    for (let high = sorted.length; low < high; ) {
      const middle = (low + high) >> 1;
      if ((sorted[middle] ?? '') < prefix) low = middle + 1;
      else high = middle;
    }
    const isMatch = picomatch(pattern, { dot: true, nonegate: true, bash: anyDepth });
    const matches: string[] = [];
    for (let name = sorted[low]; name?.startsWith(prefix); name = sorted[++low]) {
      if (isMatch(name) || (name === '.' && /^\*+$/.test(pattern))) matches.push(name);
    }
    return matches;
  }

  return (patterns, where) => [
    ...new Set(
      patterns.flatMap((pattern) => {
        const matches = known.has(pattern) ? [pattern] : (found.get(pattern) ?? matching(pattern));
        found.set(pattern, matches);
        if (matches.length > 0) return matches;
        throw new TfwaveError(
          'unknown-stack',
          `${where}: no stack matches ${quoted(pattern)}${nearest(pattern, names) || '.'}`,
          'Name a committed directory of Terraform files by its path from the top of the repository, or an entry of "stacks".',
        );
      }),
    ),
  ];
}
