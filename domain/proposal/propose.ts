import type { Engine } from '../provider-address.js';
import { admits, compareVersions } from '../versions.js';
import type { Member } from './canaries.js';
import type { Findings, FoundRoot, FoundStack } from './findings.js';
import { cycleTest, groupsOf } from './graph.js';
import { grouped } from './grouped.js';
import { holdsData, layerOf } from './layers.js';
import { type Note, noteOn } from './notes.js';
import { Selection, type StackEntry, whyNoStack } from './select-roots.js';
import { stageOf } from './stages.js';
import { askedCandidate, type Candidate, chooseProvider, guessCandidate } from './target.js';
import { arrange, type ProposedWave } from './waves.js';

export interface Wishes {
  provider?: string | undefined;
  /** A constraint, a version, or the number of a major version. */
  to?: string | undefined;
}

export interface ProposedStack extends StackEntry {
  wave: string;
  dependsOn: string[];
}

export interface Proposal {
  provider: string;
  providerReason: string;
  candidate: Candidate;
  /** The versions that lockfiles name, oldest first. */
  locked: { version: string; roots: number }[];
  engine: Engine;
  engineReason: string;
  terragrunt: boolean;
  landingZone: boolean;
  /** The first is `canary`. */
  waves: ProposedWave[];
  stacks: ProposedStack[];
  /** Each has its first stack again at the end. */
  cycles: string[][];
  notes: Note[];
  leftOut: Note[];
}

function membersOf(root: FoundRoot, provider: string, { constraint }: Candidate): Member[] {
  const prefix = `${provider
    .split('/')
    .at(-1)
    ?.replace(/-beta$/, '')}_`;
  const types = root.resourceTypes.filter((type) => type.startsWith(prefix));
  const version = root.locked.get(provider);
  const mayBeDone = version !== undefined && constraint !== undefined && admits(constraint, version);
  const common = {
    layer: layerOf(root),
    holdsData: holdsData(root),
    items: [...types, ...root.modules.map((source) => `module ${source}`)],
  };
  return root.stacks.map(({ name, stateAbsent }) => ({
    ...common,
    name,
    stage: stageOf(name),
    isWeak: mayBeDone || stateAbsent || (types.length === 0 && !root.hasUnseenCode),
  }));
}

function notesOnRoots(roots: FoundRoot[], provider: string): Note[] {
  const paths = (test: (root: FoundRoot) => boolean) => roots.filter(test).map(({ path }) => path);
  const stacks = roots.flatMap((root) => root.stacks);
  const names = (test: (stack: FoundStack) => boolean | undefined) => stacks.filter(test).map(({ name }) => name);
  return [
    ...noteOn(
      'no-lockfile',
      paths(({ locked }) => !locked.has(provider)),
    ),
    ...noteOn(
      'ignored-lockfile',
      paths(({ lockfile, locked }) => lockfile === 'ignored' && locked.has(provider)),
    ),
    ...noteOn(
      'guessed-workspace',
      names(({ guessed }) => guessed),
    ),
    ...[...grouped(roots, ({ doubts }) => doubts)].flatMap(([doubt, own]) =>
      noteOn(
        doubt,
        own.map(({ path }) => path),
      ),
    ),
    ...noteOn(
      'state-absent',
      names(({ stateAbsent }) => stateAbsent),
    ),
    ...noteOn(
      'unmatched-state',
      stacks.flatMap(({ name, unmatched }) => unmatched.map((label) => `${name} (${label})`)),
    ),
  ];
}

export function propose(findings: Findings, wishes: Wishes): Proposal {
  const selection = new Selection(findings.roots);
  const modules = new Set(findings.calledModules);
  selection.drop((root) => {
    const reason = whyNoStack(root);
    if (reason === 'module') modules.add(root.path);
    return reason;
  });
  const { provider, why: providerReason } = chooseProvider(selection.roots, wishes.provider);
  selection.keepUsersOf(provider);
  const candidate = wishes.to === undefined ? guessCandidate(selection.roots, provider) : askedCandidate(wishes.to);
  selection.keepMovable(provider, candidate);
  const { roots } = selection;

  const found = roots.flatMap(({ stacks }) => stacks);
  const names = new Set(found.map(({ name }) => name));
  const graph = new Map(found.map(({ name, needs }) => [name, needs.filter((need) => names.has(need))]));
  const {
    canaries,
    cycles,
    isLandingZone,
    waves: later,
  } = arrange(
    roots.flatMap((root) => membersOf(root, provider, candidate)),
    graph,
  );
  const why =
    canaries.risky.length > 0
      ? 'The stack that seems to put least at risk, and what it depends on.'
      : "The non-production stacks that cover most of production's resource types and modules, and what they depend on.";
  const waves = [{ name: 'canary', why, stacks: canaries.names }, ...later];
  const waveOf = new Map(waves.flatMap(({ name, stacks }) => stacks.map((stack) => [stack, name] as const)));
  const onCycle = cycleTest(groupsOf(graph));

  return {
    provider,
    providerReason,
    candidate,
    locked: [...grouped(roots, ({ locked }) => [locked.get(provider)])]
      .flatMap(([version, own]) => (version ? [{ version, roots: own.length }] : []))
      .sort((a, b) => compareVersions(a.version, b.version)),
    engine: findings.engine,
    engineReason: findings.engineReason,
    terragrunt: roots.some(({ isUnit }) => isUnit),
    landingZone: isLandingZone,
    waves,
    stacks: found.map(({ name, root, workspace, varFiles, backendConfig }) => ({
      name,
      root,
      ...(workspace !== undefined && { workspace }),
      varFiles,
      backendConfig,
      wave: waveOf.get(name) ?? 'production',
      dependsOn: (graph.get(name) ?? []).filter((need) => !onCycle(name, need)),
    })),
    cycles,
    notes: [
      ...noteOn('no-safe-canary', canaries.risky),
      ...notesOnRoots(roots, provider),
      ...noteOn(
        'cycle',
        cycles.map((cycle) => cycle.join(' -> ')),
      ),
      ...noteOn('uncommitted', findings.uncommitted),
      ...noteOn('uncovered', canaries.uncovered),
      ...noteOn(
        'outside-dependency',
        [...new Set(found.flatMap(({ needs }) => needs))].filter((need) => !names.has(need)),
      ),
    ],
    leftOut: [...selection.leftOut.filter(({ code }) => code !== 'module'), ...noteOn('module', [...modules].sort())],
  };
}
