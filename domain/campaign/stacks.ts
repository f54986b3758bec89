import type { CampaignState, Direction, StackProgress } from './state.js';

/** Still a member of the upgrade, or of the rollback. */
export const takesPart = (stack: StackProgress, direction: Direction): boolean =>
  stack.direction === direction && stack.step !== 'skipped' && stack.step !== 'not-needed';

export const members = (state: CampaignState, direction: Direction, wave?: string): StackProgress[] =>
  state.stacks.filter((stack) => takesPart(stack, direction) && (wave === undefined || stack.wave === wave));

export const isVerified = (stack: StackProgress): boolean => stack.step === 'verified' || stack.step === 'landed';

export const awaitsApply = (stack: StackProgress): boolean => stack.step === 'pending' || stack.step === 'surveyed';

/** New state under a base branch that still names the old provider. */
export const isAppliedUnmerged = (stack: StackProgress): boolean =>
  (stack.touched || stack.step === 'applying') && !stack.merged && !(stack.direction === 'back' && isVerified(stack));

/** Ordinary CI must leave the stack alone: its state and the base branch disagree, or are about to. */
export const isHeld = (stack: StackProgress): boolean =>
  isAppliedUnmerged(stack) || (stack.merged && takesPart(stack, 'back') && stack.step !== 'landed');

export function surveyAgain(state: CampaignState, stack: StackProgress): void {
  stack.step = 'pending';
  stack.problem = undefined;
  state.reviewIsStale = true;
}

/** Once an apply has changed outputs, approvers should see what the stacks that read them will do now. */
export function forgetDownstreamPlans(state: CampaignState): void {
  if (!state.outputsChanged) return;
  state.outputsChanged = false;
  const isPlanned = ({ step, direction, touched }: StackProgress) =>
    step === 'surveyed' || (direction === 'back' && touched && (step === 'applied' || step === 'converged'));
  for (const stack of state.stacks)
    if (stack.downstream && isPlanned(stack) && !stack.problem) surveyAgain(state, stack);
}

/** Until an earlier wave has been through every step, this one is the canary, whatever its name. */
export const hasProvenCanary = (state: CampaignState, wave: string): boolean =>
  members(state, 'forward').some((stack) => stack.wave !== wave && stack.touched && isVerified(stack));

function byRoot(stacks: StackProgress[]): Map<string, StackProgress[]> {
  const roots = new Map<string, StackProgress[]>();
  for (const stack of stacks) {
    const sharing = roots.get(stack.root) ?? [];
    sharing.push(stack);
    roots.set(stack.root, sharing);
  }
  return roots;
}

/** A root has one lockfile, so it lands only once every stack that runs in it is verified. */
export function readyToLand(state: CampaignState, direction: Direction): StackProgress[] {
  const leftOut = new Set(direction === 'forward' ? state.rootsLeftOut : []);
  const ready = (stack: StackProgress) => takesPart(stack, direction) && isVerified(stack);
  return [...byRoot(state.stacks)]
    .filter(([root, stacks]) => !leftOut.has(root) && stacks.every(ready))
    .flatMap(([, stacks]) => stacks.filter((stack) => stack.step === 'verified'));
}

/** Also one that is part of the way back, so that a rollback which was aborted can be taken up again. */
export const canTurnBack = (stack: StackProgress): boolean =>
  stack.direction === 'forward'
    ? takesPart(stack, 'forward') || stack.touched || stack.merged
    : takesPart(stack, 'back') && stack.step !== 'landed';

/** Groups that run one after another: by wave, then dependencies first. A rollback takes them in reverse. */
export function applyOrder(state: CampaignState, stacks: StackProgress[], direction: Direction): StackProgress[][] {
  const groups = state.waves.flatMap((wave) => dependencyLayers(stacks.filter((stack) => stack.wave === wave.name)));
  return direction === 'forward' ? groups : groups.reverse();
}

export function dependencyLayers(stacks: StackProgress[]): StackProgress[][] {
  const layers: StackProgress[][] = [];
  for (let left = stacks; left.length > 0; ) {
    const unplaced = new Set(left.map((stack) => stack.name));
    const isFree = (stack: StackProgress) => !stack.dependsOn.some((name) => unplaced.has(name));
    const layer = left.filter(isFree);
    if (layer.length === 0) throw new Error('Stacks depend on each other in a cycle.');
    layers.push(layer);
    left = left.filter((stack) => !isFree(stack));
  }
  return layers;
}
