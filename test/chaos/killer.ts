import { setTimeout as sleep } from 'node:timers/promises';
import { ensureRunning } from '../../worker/launch.js';
import { holderOf } from '../../worker/process-lock.js';
import { readSettings } from '../../worker/settings.js';
import type { Lab } from '../support/lab.js';
import { kill, powerCut, processesUnder } from '../support/processes.js';
import { randomFrom, type Tally } from './tally.js';

const OUTAGES = ['worker', 'server', 'worker and server', 'machine', 'Ctrl-C'] as const;
const LOOK_MS = 200;
/** About as many read-only commands as a look catches in one campaign. */
const READ_ONLY_COMMANDS = 10;
const APPLY_MS = 2500;

type Victim = ReturnType<typeof processesUnder>[number];

/** Kills the processes of one home, and remembers which commands it killed so that pauses can be checked. */
export class Killer {
  private readonly killed: Victim[] = [];

  constructor(
    private readonly lab: Lab,
    private readonly seed: number,
    private readonly tally: Tally,
  ) {}

  /** What was killed in a campaign, or in one of its stacks. */
  victims(id: string, stack = '') {
    return this.killed.filter(
      ({ cwd }) => cwd.includes(`/work/${id}/`) && (!stack || cwd.includes(`/stacks/${stack}-`)),
    );
  }

  /** Paced by the campaigns' decisions, so that a slow machine gets no more outages. Each kind comes once in five. */
  async causeOutages(meanGap: number, done: AbortSignal) {
    const random = randomFrom(this.seed, 'outages');
    for (let kinds: (typeof OUTAGES)[number][] = []; ; ) {
      const due = this.decisions + (0.5 + random()) * meanGap;
      while (this.decisions < due) if (!(await slept(LOOK_MS, done))) return;
      // Applies are brief, so an outage waits for one. The other campaigns are then at any step.
      while (this.applies === 0) if (!(await slept(LOOK_MS, done))) return;
      await sleep((random() * APPLY_MS) / 2);
      if (kinds.length === 0) kinds = [...OUTAGES];
      await this.outage(kinds.splice(Math.floor(random() * kinds.length), 1)[0]);
    }
  }

  private get applies() {
    return processesUnder(this.lab.home).filter(({ name }) => name === 'runner').length;
  }

  private get decisions() {
    return this.tally.counts.decisions ?? 0;
  }

  private async outage(kind: (typeof OUTAGES)[number]) {
    const { home, env } = this.lab;
    const [up, server] = [(await holderOf(home, 'up'))?.pid, (await holderOf(home, 'server'))?.pid];
    if (!up || !server) throw new Error('The worker or the server ended by itself.');
    const { applies } = this;
    if (kind === 'machine')
      this.killed.push(...powerCut(home).filter(({ name }) => name === 'terraform' || name === 'runner'));
    if (kind === 'worker' || kind === 'worker and server') kill(up);
    if (kind === 'server' || kind === 'worker and server') kill(server);
    if (kind === 'Ctrl-C') kill(-up, 'SIGINT');
    this.tally.count(`outage: ${kind}`);
    this.tally.count(
      kind === 'machine' ? 'applies ended by the loss of the machine' : 'applies running through an outage',
      applies,
    );
    for (let left = 600; kind !== 'server' && left > 0 && (await holderOf(home, 'up')); left--) await sleep(100);
    await ensureRunning(readSettings(env));
  }

  /** Half of the campaigns lose one read-only command, and half lose their first apply or its wrapper. */
  async killCommands(done: AbortSignal) {
    const fates = new Map<string, ReturnType<typeof fateOf>>();
    while (await slept(LOOK_MS, done)) {
      for (const each of processesUnder(this.lab.home)) {
        const [, id] = /\/work\/([^/]+)\//.exec(each.cwd) ?? [];
        if (!id || (each.name !== 'terraform' && each.name !== 'runner')) continue;
        if (!fates.has(id)) fates.set(id, fateOf(randomFrom(this.seed, `fate of ${id}`)));
        if (!fates.get(id)!(each) || !kill(each.pid)) continue;
        this.killed.push(each);
        this.tally.count(`killed: ${each.name === 'runner' ? "an apply's wrapper" : `terraform ${each.command}`}`);
      }
    }
  }
}

/** Tells, for each sight of one of a campaign's processes, whether to kill it now. */
function fateOf(random: () => number) {
  const nth = Math.floor(random() * 2 * READ_ONLY_COMMANDS);
  const [roll, afterMs] = [random(), random() * APPLY_MS];
  let target = roll < 0.35 ? 'terraform' : roll < 0.5 ? 'runner' : undefined;
  let appliesSince: number | undefined;
  const seen = new Set<number>();
  return ({ pid, name, command }: Victim) => {
    if (name === 'terraform' && command !== 'apply')
      return !seen.has(pid) && seen.add(pid).size === nth + 1 && nth < READ_ONLY_COMMANDS;
    if (name !== target || Date.now() - (appliesSince ??= Date.now()) < afterMs) return false;
    target = undefined;
    return true;
  };
}

const slept = (ms: number, signal: AbortSignal) => sleep(ms, true, { signal }).catch(() => false);
