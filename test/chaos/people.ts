import { setTimeout as sleep } from 'node:timers/promises';
import { TfwaveError } from '../../domain/errors.js';
import type { Campaign } from '../support/lab.js';
import { processesUnder } from '../support/processes.js';
import type { Killer } from './killer.js';
import { EFFECTS, type Subject } from './subject.js';
import type { Tally } from './tally.js';

const POLL_MS = 1500;
const OUTAGE = ['not-running', 'temporal-unreachable', 'no-worker'];

interface Setting {
  home: string;
  killer: Killer;
  tally: Tally;
  deadline: number;
  /** Leaves the lock of a killed plan alone until the campaign pauses on it, which takes two minutes. */
  patient: boolean;
}

/** The operator, the approver and on-call of one campaign. They check each pause before they mend it. */
export class People {
  private readonly answers = new Map<string, [string, object]>();
  private readonly ruled = new Set<string>();

  constructor(
    private readonly campaign: Campaign,
    private readonly subjects: Subject[],
    private readonly setting: Setting,
  ) {}

  async seeThrough(contract: object) {
    const { tfwave, id } = this.campaign;
    const file = await this.campaign.contractFile(contract);
    for (let started = false; Date.now() < this.setting.deadline; await sleep(POLL_MS)) {
      try {
        if (!started) await tfwave.start(file, { id });
        started = true;
        if (await this.takeATurn()) return;
      } catch (error) {
        if (!(error instanceof TfwaveError)) throw error;
        // The server took the start, and died before it could say so.
        if (error.code === 'id-in-use') started = true;
        else if (![...OUTAGE, 'not-frozen'].includes(error.code)) throw error;
      }
    }
    throw new Error(`It neither ended nor paused: ${JSON.stringify(this.campaign.status?.stacks)}`);
  }

  private async takeATurn() {
    const { campaign, subjects, setting } = this;
    const status = (campaign.status = await campaign.tfwave.status(campaign.id));
    if (status.state === 'completed') return true;
    if (status.state !== 'running' && status.state !== 'waiting') throw new Error(`It ended as ${status.state}.`);
    if (!status.wait || status.state === 'running') {
      const waiting = status.stacks.filter(({ retrying }) => retrying?.includes('state lock'));
      if (!setting.patient) for (const { name } of waiting) await this.releaseDeadLock(name);
      return false;
    }
    // A decision that an outage swallowed is sent again. It names its wait, so it cannot count twice.
    const key = `${status.wait.id} ${status.gate?.unexplained.join()}`;
    if (!this.answers.has(key)) {
      for (const subject of subjects) await subject.markApproved(false);
      this.answers.set(key, await this.answer());
      setting.tally.count('decisions');
    }
    const [kind, fields] = this.answers.get(key)!;
    const { outcome, message } = await campaign.attempt(kind, { ...fields, answers: status.wait.id });
    if (outcome !== 'queued' && this.ruled.has(key)) throw new Error(`The ${kind} changed nothing: ${message}`);
    if (outcome !== 'queued') this.ruled.add(key);
    return false;
  }

  private async answer(): Promise<[string, object]> {
    const { status, estate } = this.campaign;
    const [problem] = status.problems;
    if (problem) return this.mend(this.subjectNamed(problem.stack), problem.message);
    if (status.waitingFor === 'operator') throw new Error(`A pause with no cause: ${status.reason}`);
    if (status.waitingFor === 'merge')
      return estate.git('merge', '--no-edit', status.branch!).then(() => ['resume', {}]);
    const { wave, digest, unexplained: causes } = status.gate!;
    if (causes.length > 0) return ['explain', { causes, reason: 'Pending work', allowBlocked: true }];
    await this.subjectNamed(wave === 'canary' ? 'dev' : 'prod').markApproved(true);
    return ['approve', { digest }];
  }

  private subjectNamed(stack: string) {
    return this.subjects.find(({ name }) => name === stack)!;
  }

  private isBusy(stack: string) {
    const folder = `${this.setting.home}/work/${this.campaign.id}`;
    return processesUnder(folder).some(({ cwd, name }) => name === 'terraform' && cwd.includes(`/stacks/${stack}-`));
  }

  private async releaseDeadLock(stack: string) {
    const subject = this.subjectNamed(stack);
    const lock = await subject.bucket?.lock();
    if (!lock || this.isBusy(stack) || (await subject.bucket!.lock())?.ID !== lock.ID) return;
    await subject.unlock();
    this.setting.tally.count("a killed plan's lock released during the retries");
  }

  private async mend(subject: Subject, reason: string): Promise<[string, object]> {
    const { killer, tally } = this.setting;
    const victims = killer.victims(this.campaign.id, subject.name);
    const lock = await subject.bucket?.lock();
    const require = (holds: unknown, what: string) => {
      if (!holds) throw new Error(`An untrue pause, as ${what}: ${reason}`);
    };
    require(!this.isBusy(subject.name), 'Terraform is still running');

    if (!reason.includes('outcome of the apply is unknown')) {
      require(lock && reason.includes(lock.ID) && victims.length > 0, 'no killed command left that lock');
      tally.count("paused: a killed plan's lock");
      await subject.unlock();
      return ['resume', {}];
    }
    const isWrapperLost = reason.includes('no record of its end');
    require(victims.some(({ name, command }) =>
      isWrapperLost ? name === 'runner' : command === 'apply',
    ), 'that was not killed');
    require(lock ? reason.includes(lock.ID) : reason.includes('Nobody holds the state lock'), 'the lock is otherwise');
    tally.count(`paused: unknown outcome, ${isWrapperLost ? 'wrapper or machine lost' : 'Terraform killed'}`);
    if (lock) tally.count('unknown outcomes that named the lock left behind');
    await subject.unlock();
    for (const name of await subject.reconcile()) {
      require(reason.includes(
        `terraform_data.${name}`,
      ), `it does not name ${name}, which exists and is not in the state`);
      tally.count('unrecorded resources named by a pause, then imported');
    }
    const outcome = subject.created.length === EFFECTS.length ? 'applied' : 'replan';
    tally.count(`resolved with --${outcome}`);
    return ['resolve', { stack: subject.name, outcome }];
  }
}
