/** A block, label, attribute or object member: the one shape into which both HCL and its JSON form are read. */
export interface Item {
  key: string;
  line: number;
  /** Offsets of the value in the file's text. */
  start: number;
  end: number;
  /** The value, if it is a plain string, number or boolean. */
  literal?: string;
  /** A list's elements become one item each, under the same key. */
  children: Item[];
}

export interface Syntax {
  items: Item[];
  /** Strings that hold `..`, with interpolations reduced as `interpolation` does. */
  climbing: string[];
  /** The line of the first syntax error. */
  errorLine?: number;
}

/** Stands for `path.module` in a reduced string. */
export const MODULE_DIRECTORY = '\u{F0000}';

/** What an interpolation contributes to a path: a known directory, or `*` for anything. */
export function interpolation(expression: string): string {
  const [, wrappers = '', name] =
    /^[${~\s]*((?:(?:abspath|dirname)\(\s*)*)path\.(module|root|cwd)[\s)~}]*$/.exec(expression) ?? [];
  if (name === undefined) return '*';
  return (name === 'module' ? MODULE_DIRECTORY : '.') + '/..'.repeat(wrappers.split('dirname').length - 1);
}

/** The items at a path of keys; `*` is any key. */
export function select(items: Item[], ...path: string[]): Item[] {
  const [key, ...rest] = path;
  const found = items.filter((item) => key === '*' || item.key === key);
  return rest.length === 0 ? found : found.flatMap((item) => select(item.children, ...rest));
}

export const literalOf = (item: Item, key: string): string | undefined => select(item.children, key)[0]?.literal;
