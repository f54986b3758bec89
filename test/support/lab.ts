import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { type CampaignStatus, Tfwave } from '../../client/index.js';
import { Estate, versions } from './estate.js';
import { toolchain } from './toolchain.js';

export const CLI = join(import.meta.dirname, '../../dist/client/cli/main.js');

const IDENTITY = {
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_AUTHOR_NAME: 'Operator',
  GIT_AUTHOR_EMAIL: 'ops@example.com',
  GIT_COMMITTER_NAME: 'Operator',
  GIT_COMMITTER_EMAIL: 'ops@example.com',
  TFWAVE_USER: 'ops@example.com',
  NO_COLOR: '1',
};

export async function until<T>(what: string, probe: () => T | Promise<T>, timeoutMs = 60_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(50)) {
    const found = await probe();
    if (found) return found as NonNullable<T>;
  }
  throw new Error(`Gave up waiting until ${what}.`);
}

/** A home with its own embedded server, which the first `start` launches, and estates for it to work on. */
export class Lab {
  readonly tfwave: Tfwave;
  private campaigns = 0;

  private constructor(
    readonly folder: string,
    readonly env: NodeJS.ProcessEnv,
  ) {
    this.tfwave = new Tfwave(env);
  }

  static async open(tools: Parameters<typeof toolchain>[0], extraEnv = {}) {
    const folder = await realpath(await mkdtemp(join(tmpdir(), 'tfwave-test-')));
    const { env } = await toolchain(tools);
    return new Lab(folder, { ...env, ...IDENTITY, TFWAVE_HOME: join(folder, 'home'), ...extraEnv });
  }

  get home() {
    return this.env.TFWAVE_HOME!;
  }

  async close() {
    await this.tfwave.close();
    await this.cli(['down']);
    await rm(this.folder, { recursive: true, force: true });
  }

  cli(args: string[], { env = {}, cwd = this.folder } = {}) {
    return execa(process.execPath, [CLI, ...args], {
      cwd,
      env: { ...this.env, ...env },
      extendEnv: false,
      reject: false,
      all: true,
    });
  }

  /** Roots that pin `providers`, applied and committed. A key of `roots` is a directory, and its value a main.tf. */
  async estate(providers: Record<string, string>, roots: Record<string, string>, files = {}, engine = 'terraform') {
    const code = Object.entries(roots).flatMap(([root, main]) => [
      [`${root}/main.tf`, main],
      [`${root}/versions.tf`, versions(providers)],
    ]);
    const estate = await Estate.create(this.folder, this.env, { ...Object.fromEntries(code), ...files }, engine);
    await estate.apply(...Object.keys(roots));
    await estate.commit();
    return estate;
  }

  /** Starts a campaign through the library, and returns at its first wait. */
  async start(estate: Estate, contract: object, { surveyOnly = false, as = this.tfwave } = {}) {
    const campaign = new Campaign(this.tfwave, `campaign-${++this.campaigns}`, estate);
    await as.start(await campaign.contractFile(contract), { id: campaign.id, surveyOnly });
    await campaign.wait();
    return campaign;
  }
}

/** One campaign, driven as its people would. `status` is the last one seen. */
export class Campaign {
  status!: CampaignStatus;

  constructor(
    readonly tfwave: Tfwave,
    readonly id: string,
    readonly estate: Estate,
  ) {}

  async contractFile(contract: object) {
    await this.estate.write({ 'campaign.yaml': stringify(contract) });
    return join(this.estate.path, 'campaign.yaml');
  }

  async wait() {
    return (this.status = await this.tfwave.wait(this.id, { signal: AbortSignal.timeout(300_000) }));
  }

  /** Each stack's value of one field, by name. */
  each(field: keyof CampaignStatus['stacks'][number]) {
    return Object.fromEntries(this.status.stacks.map((stack) => [stack.name, stack[field]]));
  }

  attempt(kind, fields = {}) {
    return this.tfwave.decide(this.id, kind, fields as never);
  }

  /** A decision that must be accepted. It does not wait for what follows. */
  async send(kind, fields = {}) {
    const { outcome, message } = await this.attempt(kind, fields);
    if (outcome !== 'accepted') throw new Error(`${kind} was ${outcome}: ${message}`);
  }

  async decide(kind, fields = {}) {
    await this.send(kind, fields);
    return this.wait();
  }

  get gate() {
    if (!this.status.gate)
      throw new Error(`No gate is open: ${this.status.state}, ${this.status.waitingFor}, ${this.status.reason}`);
    return this.status.gate;
  }

  async explainAll() {
    const causes = this.gate.unexplained;
    if (causes.length > 0) await this.decide('explain', { causes, reason: 'Understood', allowBlocked: true });
  }

  async sendApproval() {
    await this.explainAll();
    await this.send('approve', { digest: this.gate.digest });
  }

  async approve() {
    await this.sendApproval();
    return this.wait();
  }

  async merge() {
    if (!this.status.branch)
      throw new Error(`No merge is due: ${this.status.state}, ${this.status.waitingFor}, ${this.status.reason}`);
    await this.estate.git('merge', '--no-edit', this.status.branch);
    return this.decide('resume');
  }

  async passWave() {
    await this.approve();
    return this.merge();
  }

  /** Approves and merges until the campaign ends or needs the operator. */
  async finish() {
    while (this.status.waitingFor === 'approval' || this.status.waitingFor === 'merge') {
      await (this.status.waitingFor === 'approval' ? this.approve() : this.merge());
    }
    return this.status;
  }

  async causes() {
    return (await this.tfwave.causes(this.id)).causes;
  }
}

export const upgrade = (
  provider: string,
  version: string,
  canary: string | string[],
  production: string[] = [],
  rest = {},
) => ({
  ...rest,
  change: {
    provider: `hashicorp/${provider}`,
    candidate_constraint: version,
    canary_stack: canary,
    production_stacks: production,
    ...rest['change'],
  },
});
