import { durationMs } from '../duration.js';
import { TfwaveError } from '../errors.js';
import { isBuiltInWave, MAX_STACKS } from './cross-checks.js';
import { nearest, quoted } from './problems.js';
import { rulesOf } from './rules.js';
import type { Contract, EnvValue } from './schema.js';
import { type FindStacks, stackFinder } from './stack-names.js';

export interface Stack {
  name: string;
  root: string;
  wave: string;
  workspace?: string;
  /** Relative to the root, as Terraform takes them. */
  varFiles: string[];
  backendConfig: string[];
  env: Record<string, EnvValue>;
  /** Only stacks of this campaign. */
  dependsOn: string[];
  /** The names of the checks that apply. */
  checks: string[];
}

export interface Wave {
  name: string;
  parallel?: number;
  soakMs: number;
  checkEveryMs: number;
}

export interface Estate {
  /** By wave, each after those that it depends on. */
  stacks: Stack[];
  waves: Wave[];
  leftOut: { name: string; root: string }[];
}

type Declared = Omit<Stack, 'wave' | 'checks'>;

/** The entries of `stacks`, and a stack for each root that none of them uses. */
function declare(contract: Contract, roots: string[]): Map<string, Declared> {
  const known = new Set(roots);
  const declared = new Map<string, Declared>();
  for (const [index, entry] of contract.stacks.entries()) {
    const root = entry.root ?? entry.name ?? '.';
    if (!known.has(root)) {
      throw new TfwaveError(
        'unknown-stack',
        `stacks[${index}]: ${quoted(root)} is not a Terraform root${nearest(root, roots) || '.'}`,
        'Set "root" to a committed directory of Terraform files, by its path from the top of the repository.',
      );
    }
    const {
      name = root,
      workspace,
      var_files: varFiles,
      backend_config: backendConfig,
      env,
      depends_on: dependsOn,
    } = entry;
    declared.set(name, { name, root, ...(workspace && { workspace }), varFiles, backendConfig, env, dependsOn });
  }
  const used = new Set([...declared.values()].map(({ root }) => root));
  for (const root of roots.filter((each) => !used.has(each))) {
    if (declared.has(root)) {
      throw new TfwaveError(
        'stack-name-taken',
        `${quoted(root)} names both a directory and a stack with another root.`,
        'Rename that entry of "stacks".',
      );
    }
    declared.set(root, { name: root, root, varFiles: [], backendConfig: [], env: {}, dependsOn: [] });
  }
  return declared;
}

/** Each stack's wave, in the order of the waves. */
function assignWaves({ change, waves }: Contract, find: FindStacks): Map<string, string> {
  const listed = (name: string) => waves.find((wave) => wave.name === name)?.stacks ?? [];
  const canaries = [...find(change.canary_stack, 'change.canary_stack'), ...find(listed('canary'), 'wave canary')];
  const waveOf = new Map(canaries.map((name) => [name, 'canary']));
  for (const wave of waves.filter(({ name }) => name !== 'canary')) {
    const named = new Set(wave.stacks);
    for (const name of find(wave.stacks, `wave ${wave.name}`)) {
      const earlier = waveOf.get(name);
      if (earlier === 'canary' && !named.has(name)) continue;
      if (earlier !== undefined) {
        throw new TfwaveError(
          'stack-in-two-waves',
          `${quoted(name)} is in the waves ${earlier} and ${wave.name}.`,
          'Keep it in one of them.',
        );
      }
      waveOf.set(name, wave.name);
    }
  }
  for (const name of find(change.production_stacks, 'change.production_stacks')) {
    if (!waveOf.has(name)) waveOf.set(name, 'production');
  }
  if (waveOf.size > MAX_STACKS) {
    throw new TfwaveError(
      'too-many-stacks',
      `The contract selects ${waveOf.size} stacks; a campaign takes at most ${MAX_STACKS}.`,
      'Split the estate into several campaigns.',
    );
  }
  return waveOf;
}

function refuseSharedStates(stacks: Declared[]): void {
  const owners = new Map<string, string>();
  for (const { name, root, workspace = 'default', backendConfig, env } of stacks) {
    const variables = Object.entries(env).sort(([a], [b]) => (a < b ? -1 : 1));
    const state = JSON.stringify([root, workspace, backendConfig.toSorted(), variables]);
    const owner = owners.get(state);
    if (owner !== undefined) {
      throw new TfwaveError(
        'stacks-share-state',
        `${quoted(owner)} and ${quoted(name)} have the same root, workspace, backend_config and env, and so one state.`,
        'Give each its own workspace or backend_config, or remove one.',
      );
    }
    owners.set(state, name);
  }
}

/** Dependencies first. It keeps its own stack, since a chain can be thousands long. */
function inDependencyOrder(names: Iterable<string>, needs: (name: string) => string[]): Set<string> {
  const done = new Set<string>();
  for (const start of names) {
    const trail = [{ name: start, rest: needs(start).values() }];
    const open = new Set([start]);
    for (let top = trail.at(-1); top; top = trail.at(-1)) {
      const { value: name } = top.rest.next();
      if (name === undefined) {
        done.add(top.name);
        open.delete(top.name);
        trail.pop();
      } else if (open.has(name)) {
        const cycle = [...[...open].slice([...open].indexOf(name)), name];
        throw new TfwaveError(
          'dependency-cycle',
          `depends_on has a cycle: ${cycle.join(' -> ')}.`,
          'Remove one of these dependencies.',
        );
      } else if (!done.has(name)) {
        open.add(name);
        trail.push({ name, rest: needs(name).values() });
      }
    }
  }
  return done;
}

function wavesOf(contract: Contract, used: Set<string>): Wave[] {
  const options = new Map(contract.waves.map((wave) => [wave.name, wave]));
  return ['canary', ...[...options.keys()].filter((name) => !isBuiltInWave(name)), 'production']
    .filter((name) => used.has(name))
    .map((name) => {
      const { parallel, soak = '0s', check_every = '5m' } = options.get(name) ?? {};
      return { name, ...(parallel && { parallel }), soakMs: durationMs(soak), checkEveryMs: durationMs(check_every) };
    });
}

/** `roots` are the repository's Terraform roots, with `.` for its top. */
export function resolveStacks(contract: Contract, roots: string[]): Estate {
  const declared = declare(contract, roots);
  const find = stackFinder([...declared.keys()]);
  const waveOf = assignWaves(contract, find);
  const waves = wavesOf(contract, new Set(waveOf.values()));
  const ranks = new Map(waves.map(({ name }, index) => [name, index]));
  const rankOf = (stack: string) => ranks.get(waveOf.get(stack) ?? '') ?? -1;
  refuseSharedStates([...declared.values()]);

  // A rule for a misspelt stack would never block anything.
  const findForRule = stackFinder([...declared.keys()], { anyDepth: true });
  for (const [section, rules] of Object.entries(rulesOf(contract))) {
    for (const { stacks = [] } of rules) findForRule(stacks, `a rule in ${section}`);
  }

  const needs = new Map<string, string[]>();
  for (const { name, dependsOn } of declared.values()) {
    // A glob may match the stack itself; only naming it is a cycle.
    const found = find(dependsOn, `depends_on of ${name}`);
    needs.set(name, dependsOn.includes(name) ? found : found.filter((other) => other !== name));
  }
  const checks = contract.checks.map(({ name, stacks }) => ({
    name,
    only: stacks && new Set(find(stacks, `check ${name}`)),
  }));

  const stacks = [...inDependencyOrder(waveOf.keys(), (name) => needs.get(name) ?? [])].flatMap((name): Stack[] => {
    const [stack, wave] = [declared.get(name), waveOf.get(name)];
    if (stack === undefined || wave === undefined) return [];
    const dependsOn = (needs.get(name) ?? []).filter((other) => waveOf.has(other));
    const later = dependsOn.find((other) => rankOf(other) > rankOf(name));
    if (later !== undefined) {
      throw new TfwaveError(
        'dependency-in-later-wave',
        `${quoted(name)} (wave ${wave}) depends on ${quoted(later)}, which is in the later wave ${waveOf.get(later)}.`,
        'Move the dependency to the same wave or an earlier one.',
      );
    }
    return [
      {
        ...stack,
        wave,
        dependsOn,
        checks: checks.filter(({ only }) => only?.has(name) ?? true).map((check) => check.name),
      },
    ];
  });
  return {
    stacks: stacks.sort((a, b) => rankOf(a.name) - rankOf(b.name)),
    waves,
    leftOut: [...declared.values()].filter(({ name }) => !waveOf.has(name)).map(({ name, root }) => ({ name, root })),
  };
}
