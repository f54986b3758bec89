import { CancellationScope } from '@temporalio/workflow';
import { members, readyToLand } from '../domain/campaign/stacks.js';
import type { Direction, StackProgress, WaitSubject } from '../domain/campaign/state.js';
import { addNotice } from '../domain/campaign/waits.js';
import { listed } from '../domain/wording.js';
import { awaitMerge, dropBranches, openBranch } from './activities.js';
import type { Run } from './run.js';

/** Until the merge, ordinary CI runs the old provider on new state, so a wave is not done before it. */
export async function land(run: Run, name: string, direction: Direction): Promise<void> {
  const { state } = run;
  const ready = readyToLand(state, direction);
  // A root lands with the last wave that has a stack in it.
  const isDue = direction === 'back' || lastWaveOf(run, ready) === name;
  if (isDue) await mergeOf(run, name, ready, (branch, url) => ({ kind: 'merge', branch, url }));
  // Its stacks were skipped while it waited.
  if (state.unmergedBranch?.endsWith(`/${name}`) && !ready.some(({ wave }) => wave === name))
    await takeBackBranches(run);
}

export async function takeBackBranches({ state, campaign }: Run): Promise<void> {
  const { notices } = await dropBranches({ campaign, branch: state.unmergedBranch });
  state.unmergedBranch = undefined;
  addNotice(state, ...notices);
}

const lastWaveOf = ({ state }: Run, stacks: StackProgress[]) =>
  state.waves.findLast(({ name }) => stacks.some(({ wave }) => wave === name))?.name;

/** Applied stacks whose root also serves one that was skipped or left out. Merging would move that one unreviewed. */
export async function landRemainder(run: Run): Promise<void> {
  const unlanded = members(run.state, 'forward').filter(({ step }) => step === 'verified');
  const roots = new Set(unlanded.filter(({ touched }) => touched).map(({ root }) => root));
  const stacks = unlanded.filter(({ root }) => roots.has(root));
  await mergeOf(run, 'remainder', stacks, (branch, url) => ({
    kind: 'operator',
    branch,
    url,
    reason: `Applied but not merged: ${listed(stacks.map(({ name }) => name))}. Merging ${branch} would also move the stacks of ${listed([...roots])} that this campaign did not upgrade. Merge it if you accept that; otherwise take them in (\`resolve --replan\` for a skipped one, an amendment for one that no wave names), roll back, or abort.`,
  }));
}

async function mergeOf(
  run: Run,
  name: string,
  stacks: StackProgress[],
  subject: (branch: string, url: string | undefined) => WaitSubject,
): Promise<void> {
  const direction = stacks[0]?.direction;
  if (!direction) return;
  const landing = { campaign: run.campaign, direction, name, stacks: stacks.map((stack) => stack.name) };
  const { branch, url, merged } = await run.readOnly(() => openBranch(landing));
  const mergedEarly = merged && run.state.unmergedBranch !== branch;
  if (!merged) {
    run.state.unmergedBranch = branch;
    await waitWhile(run, subject(branch, url), () => awaitMerge(landing));
  }
  run.checkpoint();
  run.state.wait = undefined;
  run.state.unmergedBranch = undefined;
  for (const stack of stacks) stack.step = 'landed';
  const roots = new Set(stacks.map(({ root }) => root));
  for (const stack of run.state.stacks) if (roots.has(stack.root)) stack.merged = direction === 'forward';
  const message = mergedEarly
    ? `The base branch already had the change of ${name}: it was merged before tfwave asked.`
    : `The change of ${name} is in the base branch.`;
  if (mergedEarly) addNotice(run.state, message);
  run.publish();
  await run.note({ type: 'merged', message });
}

async function waitWhile(run: Run, subject: WaitSubject, watch: () => Promise<void>): Promise<void> {
  const scope = new CancellationScope();
  let settled = false;
  const watching = scope.run(watch);
  void Promise.allSettled([watching]).then(() => (settled = true));
  try {
    await run.waitFor(subject, () => settled);
    await watching;
  } finally {
    scope.cancel();
  }
}
