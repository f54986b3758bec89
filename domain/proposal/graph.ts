/** For each name, the names that it needs. */
export type Graph = Map<string, string[]>;

/** What `start` reaches that is not `seen` yet, each after what it needs. No recursion: a chain can be thousands long. */
function finishOrder(graph: Graph, start: string, seen: Set<string>): string[] {
  if (seen.has(start)) return [];
  const order: string[] = [];
  const visit = (name: string) => {
    seen.add(name);
    return { name, rest: (graph.get(name) ?? []).values() };
  };
  const trail = [visit(start)];
  for (let top = trail.at(-1); top; top = trail.at(-1)) {
    const { value: next } = top.rest.next();
    if (next === undefined) {
      order.push(top.name);
      trail.pop();
    } else if (!seen.has(next)) trail.push(visit(next));
  }
  return order;
}

/** The `starts` and all that they need, directly or not, dependencies first. */
export function reachable(graph: Graph, starts: Iterable<string>): string[] {
  const seen = new Set<string>();
  return [...starts].flatMap((start) => finishOrder(graph, start, seen));
}

export function reversed(graph: Graph): Graph {
  const result: Graph = new Map([...graph.keys()].map((name) => [name, []]));
  for (const [name, needs] of graph) for (const need of needs) result.get(need)?.push(name);
  return result;
}

/** Groups whose members all need each other, dependencies first. A name in no cycle is a group of one. */
export function groupsOf(graph: Graph): string[][] {
  const seen = new Set<string>();
  return reachable(reversed(graph), graph.keys())
    .reverse()
    .map((name) => finishOrder(graph, name, seen))
    .filter((group) => group.length > 0);
}

/** Tells whether an edge lies on a cycle. */
export function cycleTest(groups: string[][]): (a: string, b: string) => boolean {
  const groupOf = new Map(groups.flatMap((group) => group.map((name) => [name, group] as const)));
  return (a, b) => groupOf.get(a) === groupOf.get(b);
}

/** One cycle through a group of several, with its first name again at the end. */
export function cycleIn(graph: Graph, group: string[]): string[] {
  const members = new Set(group);
  const trail = new Set<string>();
  let name = group.toSorted()[0];
  for (; name !== undefined && !trail.has(name); name = graph.get(name)?.find((need) => members.has(need)))
    trail.add(name);
  const names = [...trail];
  return name === undefined ? names : [...names.slice(names.indexOf(name)), name];
}
