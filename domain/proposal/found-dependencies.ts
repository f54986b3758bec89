import type { Estate } from '../contract/resolve-stacks.js';
import { cycleTest, type Graph, groupsOf, reachable } from './graph.js';

/** Adds the dependencies that the code shows, but for those in a later wave or on a cycle: the contract's word holds. */
export function withFoundDependencies(estate: Estate, found: Graph): Estate {
  const waveRanks = new Map(estate.waves.map(({ name }, index) => [name, index]));
  const ranks = new Map(estate.stacks.map(({ name, wave }) => [name, waveRanks.get(wave) ?? 0]));
  const rankOf = (name: string) => ranks.get(name) ?? Number.POSITIVE_INFINITY;
  const inTime = (name: string) => (found.get(name) ?? []).filter((need) => rankOf(need) <= rankOf(name));
  const onCycle = cycleTest(
    groupsOf(new Map(estate.stacks.map(({ name, dependsOn }) => [name, [...dependsOn, ...inTime(name)]]))),
  );
  const stacks = new Map(
    estate.stacks.map((stack) => {
      const added = inTime(stack.name).filter((need) => !onCycle(stack.name, need));
      return [stack.name, { ...stack, dependsOn: [...new Set([...stack.dependsOn, ...added])] }];
    }),
  );
  const graph = new Map([...stacks].map(([name, { dependsOn }]) => [name, dependsOn]));
  const ordered = reachable(graph, stacks.keys()).flatMap((name) => stacks.get(name) ?? []);
  return { ...estate, stacks: ordered.sort((a, b) => rankOf(a.name) - rankOf(b.name)) };
}
