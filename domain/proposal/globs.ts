import { grouped } from './grouped.js';

const PLAIN = /^[\w./-]+$/;
const DEEPEST = 8;
const FEWEST = 3;

/** The globs that match a name and differ from it in one segment, in its tail, or in both. */
function globsFor(name: string): string[] {
  const segments = name.split('/');
  const heads = segments.slice(1, DEEPEST).map((_, end) => ({ fixed: segments.slice(0, end + 1), tail: ['**'] }));
  const shapes = [{ fixed: segments, tail: [] }, ...heads];
  return shapes.flatMap(({ fixed, tail }) => [
    ...(tail.length > 0 ? [[...fixed, ...tail].join('/')] : []),
    ...fixed.slice(0, DEEPEST).flatMap((segment, index) => {
      const words = segment.split('-');
      const open = ['*', ...(words.length > 1 ? [`${words[0]}-*`, `*-${words.at(-1)}`] : [])];
      return open.map((glob) => [...fixed.with(index, glob), ...tail].join('/'));
    }),
  ]);
}

/** Writes sets of names with globs that match nothing else among `all`. */
export function globber(all: string[]): (names: string[]) => string[] {
  // `a/*/**` matches `a/b` as well.
  const matches = grouped(all, (name) => [
    ...globsFor(name),
    ...globsFor(`${name}/`).filter((glob) => glob.endsWith('/**') && glob !== `${name}/**`),
  ]);
  return (names) => {
    const left = new Set(names);
    const wildcards = (glob: string) => glob.split('*').length;
    const exact = [
      ...grouped(
        names.filter((name) => PLAIN.test(name) && name !== '.'),
        globsFor,
      ),
    ]
      .filter(([glob, own]) => /\w/.test(glob) && own.length === matches.get(glob)?.length)
      .sort(([a, ofA], [b, ofB]) => ofB.length - ofA.length || wildcards(a) - wildcards(b) || b.length - a.length);
    const chosen = exact.filter(([, own]) => {
      if (own.filter((name) => left.has(name)).length < FEWEST) return false;
      for (const name of own) left.delete(name);
      return true;
    });
    return [...chosen.map(([glob]) => glob), ...left].sort();
  };
}
