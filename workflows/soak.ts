import { members } from '../domain/campaign/stacks.js';
import type { Wave } from '../domain/contract/resolve-stacks.js';
import { forEachStack } from './fleet.js';
import { pauseOnProblems } from './roll-out.js';
import type { Run } from './run.js';
import { checkOne } from './stack-steps.js';

/** Keeps checking the wave, the last time when the soak is over. After a failed check the soak starts afresh. */
export async function soak(run: Run, wave: Wave): Promise<void> {
  const { state } = run;
  const stacks = members(state, 'forward', wave.name);
  if (wave.soakMs === 0 || stacks.length === 0) return;
  const begun = state.soaks.find((each) => each.wave === wave.name);
  const current = begun ?? { wave: wave.name, until: Date.now() + wave.soakMs, done: false };
  if (!begun) state.soaks.push(current);

  while (!current.done) {
    state.delay = { until: current.until, reason: `${wave.name} is soaking` };
    run.publish();
    await run.sleepUntil(Math.min(current.until, Date.now() + wave.checkEveryMs));
    const isLast = Date.now() >= current.until;
    await forEachStack(run, stacks, wave.parallel ?? state.parallel, async (stack) => {
      if (!(await checkOne(run, stack))) return;
      state.soaks = state.soaks.filter((each) => each !== current);
      return 'stop';
    });
    pauseOnProblems(run, stacks);
    current.done = isLast;
  }
  state.delay = undefined;
}
