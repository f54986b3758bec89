import type { Inventory } from './attribution/comparison.js';
import { byText } from './plan/value.js';

export interface Coverage {
  /** What other stacks have and no canary does. */
  uncovered: Inventory;
  /** The fewest stacks that would cover it as canaries. */
  suggested: string[];
}

export interface CoveredStack {
  name: string;
  canary: boolean;
  inventory: Inventory;
}

interface Candidate {
  name: string;
  items: Set<string>;
}

const SORTS = ['types', 'modules', 'providers'] as const;
/** Set cover is NP-hard: past this much work the best answer so far stands, which is at worst the greedy one. */
const SEARCH_BUDGET = 2_000_000;

const without = (needed: string[], { items }: Candidate) => needed.filter((item) => !items.has(item));

function greedyCover(candidates: Candidate[]): string[] {
  const open = candidates.map(({ name, items }) => ({ name, gains: new Set(items) }));
  const holders = new Map<string, typeof open>();
  for (const candidate of open) {
    for (const item of candidate.gains) if (!holders.get(item)?.push(candidate)) holders.set(item, [candidate]);
  }
  const chosen: string[] = [];
  while (holders.size > 0) {
    const best = open.reduce((a, b) => (b.gains.size > a.gains.size ? b : a));
    chosen.push(best.name);
    for (const item of best.gains) {
      for (const holder of holders.get(item) ?? []) holder.gains.delete(item);
      holders.delete(item);
    }
  }
  return chosen;
}

function smallestCover(all: string[], candidates: Candidate[]): string[] {
  let best = greedyCover(candidates);
  let budget = SEARCH_BUDGET;
  const search = (needed: string[], chosen: string[]) => {
    const [next] = needed;
    if (next === undefined) best = chosen;
    else {
      for (const candidate of candidates) {
        if (chosen.length + 1 >= best.length || --budget < 0) return;
        if (!candidate.items.has(next)) continue;
        budget -= needed.length;
        search(without(needed, candidate), [...chosen, candidate.name]);
      }
    }
  };
  search(all, []);
  return best.sort();
}

export function judgeCoverage(stacks: CoveredStack[]): Coverage {
  const itemsOf = ({ inventory }: CoveredStack) => SORTS.flatMap((sort) => inventory[sort].map((n) => `${sort} ${n}`));
  const covered = new Set(stacks.filter((stack) => stack.canary).flatMap(itemsOf));
  const alike = new Map<string, Candidate>();
  for (const stack of stacks.toSorted((a, b) => byText(a.name, b.name))) {
    const items = itemsOf(stack).filter((item) => !covered.has(item));
    const signature = items.join('\n');
    if (items.length > 0 && !alike.has(signature)) alike.set(signature, { name: stack.name, items: new Set(items) });
  }
  const missing = [...new Set([...alike.values()].flatMap(({ items }) => [...items]))].sort();
  const of = (sort: string) => missing.filter((i) => i.startsWith(`${sort} `)).map((i) => i.slice(sort.length + 1));
  return {
    uncovered: { types: of('types'), modules: of('modules'), providers: of('providers') },
    suggested: smallestCover(missing, [...alike.values()]),
  };
}
