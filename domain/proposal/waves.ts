import { type Canaries, chooseCanaries, type Member } from './canaries.js';
import { cycleIn, type Graph, groupsOf, reachable, reversed } from './graph.js';
import { isLandingZone, LAYERS, type Layer } from './layers.js';
import { isNonProduction } from './stages.js';

export interface ProposedWave {
  name: string;
  why: string;
  stacks: string[];
}

interface Step {
  name: string;
  why: string;
  /** A stack takes the first step that admits it and is not before one of its dependencies. */
  admits: (member: Member) => boolean;
}

const LAST: Omit<Step, 'why'> = { name: 'production', admits: () => true };

function byImpact(graph: Graph): Step[] {
  const dependents = reversed(graph);
  const isShared = ({ name }: Member) => (dependents.get(name)?.length ?? 0) > 0;
  const isSafe = ({ stage }: Member) => isNonProduction(stage);
  return [
    { name: 'low-impact', why: 'Development and test stacks.', admits: ({ stage }) => stage === 'development' },
    { name: 'staging', why: 'The last stage before production.', admits: isSafe },
    {
      name: 'shared',
      why: 'Other stacks read their outputs.',
      admits: (member) => !isSafe(member) && isShared(member),
    },
    { name: 'after-shared', why: 'Non-production stacks that depend on a shared one.', admits: isSafe },
    {
      name: 'standard',
      why: 'Their names state no environment, and their code shows no data store.',
      admits: ({ stage, holdsData, layer }) => stage === 'unstated' && !holdsData && layer === 'workloads',
    },
    { ...LAST, why: 'Production, and whatever else may be critical.' },
  ];
}

const WHY: Record<Layer, string> = {
  'state-backend': 'The storage that holds the states.',
  governance: 'Organisation, policy and access.',
  network: 'Networks and their connections.',
  'shared-services': 'Keys, logs, names and registries that workloads use.',
  kubernetes: 'Clusters, in a step of their own. Read these plans line by line.',
  workloads: 'Everything that runs on the layers above.',
};

function byLayer(members: Member[], graph: Graph): Step[] {
  const clusters = members.filter(({ layer }) => layer === 'kubernetes').map(({ name }) => name);
  const underClusters = new Set(reachable(graph, clusters));
  const layerOf = ({ name, layer }: Member) =>
    layer === 'workloads' && underClusters.has(name) ? 'shared-services' : layer;
  return LAYERS.flatMap((layer, rank): Step[] => {
    const admits = (member: Member) =>
      layer === 'kubernetes' ? member.layer === layer : LAYERS.indexOf(layerOf(member)) <= rank;
    return [
      {
        name: `${layer}-non-prod`,
        why: `${WHY[layer]} Non-production first.`,
        admits: (member) => isNonProduction(member.stage) && admits(member),
      },
      layer === 'workloads'
        ? { ...LAST, why: `Workloads: ${WHY[layer].toLowerCase()}` }
        : { name: layer, why: WHY[layer], admits },
    ];
  });
}

export interface Arrangement {
  isLandingZone: boolean;
  canaries: Canaries;
  /** After the canaries, and none of them empty. */
  waves: ProposedWave[];
  cycles: string[][];
}

/** No stack comes before one that it needs. The stacks of a cycle share a wave. */
export function arrange(members: Member[], graph: Graph): Arrangement {
  const layered = isLandingZone(new Set(members.map(({ layer }) => layer)));
  const canaries = chooseCanaries(members, graph, ({ layer }) => layered && layer === 'kubernetes');
  const steps = layered ? byLayer(members, graph) : byImpact(graph);
  const byName = new Map(members.map((member) => [member.name, member]));
  const ranks = new Map(canaries.names.map((name) => [name, -1]));
  const groups = groupsOf(graph);
  for (const group of groups.filter(([first = '']) => !ranks.has(first))) {
    const own = group.flatMap((name) => byName.get(name) ?? []);
    const earliest = group
      .flatMap((name) => graph.get(name) ?? [])
      .reduce((latest, need) => Math.max(latest, ranks.get(need) ?? 0), 0);
    const rank = steps.findIndex(({ admits }, index) => index >= earliest && own.every(admits));
    for (const name of group) ranks.set(name, rank);
  }
  const names = [...byName.keys()].sort();
  return {
    isLandingZone: layered,
    canaries,
    waves: steps
      .map(({ name, why }, rank) => ({ name, why, stacks: names.filter((stack) => ranks.get(stack) === rank) }))
      .filter(({ stacks }) => stacks.length > 0),
    cycles: groups.filter((group) => group.length > 1).map((group) => cycleIn(graph, group)),
  };
}
