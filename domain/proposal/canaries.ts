import { judgeCoverage } from '../coverage.js';
import { byText } from '../plan/value.js';
import { type Graph, reachable, reversed } from './graph.js';
import type { Layer } from './layers.js';
import { isNonProduction, type Stage } from './stages.js';

/** A stack that takes part, with what decides its wave. */
export interface Member {
  name: string;
  stage: Stage;
  layer: Layer;
  holdsData: boolean;
  /** The provider's resource types, and the modules. */
  items: string[];
  /** As a canary it might prove nothing: it may be upgraded already, or have no state or no resource of the provider. */
  isWeak: boolean;
}

export interface Canaries {
  /** With all that they depend on. */
  names: string[];
  /** Those of them that are not known to be non-production. */
  risky: string[];
  /** What production has and they do not. */
  uncovered: string[];
}

const MOST_CANARIES = 5;
const MOST_CANDIDATES = 200;
const STAGES: Stage[] = ['development', 'staging', 'unstated', 'production'];

function bestCover(candidates: Member[], wanted: Set<string>): string[] {
  const distinct = new Map<string, { name: string; types: string[] }>();
  for (const { name, items } of candidates) {
    const types = items.filter((item) => wanted.has(item));
    if (!distinct.has(types.join())) distinct.set(types.join(), { name, types });
  }
  const widest = [...distinct.values()].sort((a, b) => b.types.length - a.types.length).slice(0, MOST_CANDIDATES);
  const { suggested } = judgeCoverage(
    widest.map(({ name, types }) => ({ name, canary: false, inventory: { types, modules: [], providers: [] } })),
  );
  const cover = suggested.length > 0 ? widest.filter(({ name }) => suggested.includes(name)) : widest;
  return cover.slice(0, MOST_CANARIES).map(({ name }) => name);
}

/** `keptApart` are stacks that get a wave of their own. */
export function chooseCanaries(members: Member[], graph: Graph, keptApart: (member: Member) => boolean): Canaries {
  const dependents = reversed(graph);
  const safest = members.toSorted(
    (a, b) =>
      STAGES.indexOf(a.stage) - STAGES.indexOf(b.stage) ||
      Number(a.holdsData) - Number(b.holdsData) ||
      byText(a.name, b.name),
  );
  // A canary takes its dependencies along.
  const clearOf = (unfit: (member: Member) => boolean) => {
    const tainted = new Set(
      reachable(
        dependents,
        members.filter(unfit).map(({ name }) => name),
      ),
    );
    return safest.filter(({ name }) => !tainted.has(name));
  };
  const strongest = (pool: Member[]) =>
    pool.some(({ isWeak }) => !isWeak) ? pool.filter(({ isWeak }) => !isWeak) : pool;
  const isRisky = ({ stage }: Member) => !isNonProduction(stage);
  const wanted = new Set(members.filter(isRisky).flatMap(({ items }) => items));
  const safe = [clearOf((member) => isRisky(member) || keptApart(member)), clearOf(isRisky)].find((pool) => pool[0]);

  const lastResort = () => {
    const notProduction = clearOf((member) => member.stage === 'production' || keptApart(member));
    const pool = strongest(notProduction.length > 0 ? notProduction : safest);
    const reach = ({ name }: Member) => (graph.get(name)?.length ?? 0) + (dependents.get(name)?.length ?? 0);
    const harm = (member: Member) => [
      STAGES.indexOf(member.stage),
      Number(member.layer !== 'workloads'),
      reach(member),
      Number(member.holdsData),
      isRisky(member) ? member.items.length : -member.items.length,
    ];
    const least = pool
      .map((member) => ({ name: member.name, harm: harm(member) }))
      .sort((a, b) => a.harm.map((each, index) => each - (b.harm[index] ?? 0)).find(Boolean) ?? 0);
    return least.slice(0, 1).map(({ name }) => name);
  };

  const names = new Set(reachable(graph, safe ? bestCover(strongest(safe), wanted) : lastResort()));
  const canaries = members.filter(({ name }) => names.has(name));
  for (const { items } of canaries) for (const item of items) wanted.delete(item);
  return {
    names: [...names].sort(),
    risky: canaries.filter(isRisky).map(({ name }) => name),
    uncovered: [...wanted].sort(),
  };
}
