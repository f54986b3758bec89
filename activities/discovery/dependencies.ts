import pLimit from 'p-limit';
import type { Graph } from '../../domain/proposal/graph.js';
import { grouped } from '../../domain/proposal/grouped.js';
import type { Engine } from '../../domain/provider-address.js';
import { type RootCode, readRootCode } from './root-code.js';
import { ownerFinder, type StateAddress } from './state-address.js';
import { ownState, type StackPlace, type StateRead, stateReads } from './state-reads.js';

export const OPEN_ROOTS = 16;

/** What one stack's code says of its place among the others. */
export interface Links {
  name: string;
  root: string;
  state: StateAddress | undefined;
  reads: StateRead[];
  units: string[];
}

export const linksOf = async (tree: string, stack: StackPlace, code: RootCode): Promise<Links> => ({
  name: stack.name,
  root: stack.root,
  state: await ownState(tree, stack, code),
  reads: await stateReads(tree, stack, code),
  units: code.unit?.dependencies ?? [],
});

/** For each stack, the stacks that it needs, and the data sources whose state no stack was found to keep. */
export function connect(stacks: Links[]): Map<string, { needs: string[]; unmatched: string[] }> {
  const ownerOf = ownerFinder(stacks.flatMap(({ name, state }) => (state ? [{ name, address: state }] : [])));
  const byRoot = grouped(stacks, ({ root }) => [root]);
  return new Map(
    stacks.map(({ name, reads, units }) => {
      const owners = reads.map(({ address }) => address && ownerOf(name, address));
      const ofUnits = units.flatMap((unit) => byRoot.get(unit) ?? []).map((stack) => stack.name);
      const needs = [...new Set([...owners, ...ofUnits])].flatMap((need) => (need && need !== name ? [need] : []));
      const unmatched = new Set(reads.filter((_, index) => !owners[index]).map(({ label }) => label));
      return [name, { needs: needs.sort(), unmatched: [...unmatched] }];
    }),
  );
}

/** For each stack, those of `stacks` whose state it reads or, with `terragrunt`, that it names as dependencies. */
export async function remoteStateDependencies(
  tree: string,
  stacks: StackPlace[],
  { engine, terragrunt = false }: { engine: Engine; terragrunt?: boolean },
): Promise<Graph> {
  const links = await pLimit(OPEN_ROOTS).map(
    grouped(stacks, ({ root }) => [root]),
    async ([root, own]) => {
      const code = await readRootCode(tree, root, engine, terragrunt);
      const found: Links[] = [];
      for (const stack of own) found.push(await linksOf(tree, stack, code));
      return found;
    },
  );
  return new Map([...connect(links.flat())].map(([name, { needs }]) => [name, needs]));
}
