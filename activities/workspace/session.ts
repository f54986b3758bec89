import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Ref } from '../../domain/campaign/state.js';
import type { Diagnostic } from '../../domain/diagnostic.js';
import { keyedHash } from '../../domain/hashes.js';
import { createRedactor, type Redactor } from '../../domain/redaction/index.js';
import { cancellation, reportProgress } from '../boundary.js';
import { type Dossier, readDossier, slugOf, writeDossier } from '../evidence/dossier.js';
import { type Campaign, type FrozenStack, openCampaign } from '../evidence/frozen.js';
import { withFileLock } from '../files/file-lock.js';
import { fewAtATime } from '../files/file-sources.js';
import { type Host, type StackRef, workFolder } from '../host.js';
import { runCommand } from '../terraform/command.js';
import { stackEnvironment } from '../terraform/environment.js';
import { Terraform } from '../terraform/terraform.js';
import { throughTerragrunt } from '../terraform/terragrunt.js';
import { type Cli, findCli } from '../terraform/version.js';

export interface Tools {
  env: NodeJS.ProcessEnv;
  /** A keyed hash of who Terraform would act as. */
  identity: string;
}

/** One activity's exclusive use of a stack: its dossier, its folder, and the secrets to hide in what is said of it. */
export class Session {
  readonly signal = cancellation();
  /** Only a plan says which of the present variables are sensitive. */
  hasSeenAPlan = false;
  private readonly secrets = new Set<string>();
  private suspected: string[] = [];
  private redactor: Redactor | undefined;
  private transcript = '';
  private loadedTools: Promise<Tools> | undefined;

  constructor(
    readonly host: Host,
    readonly campaign: Campaign,
    readonly stack: FrozenStack,
    readonly dossier: Dossier,
    readonly folder: string,
    private readonly lock: number,
  ) {}

  step(step: string): void {
    reportProgress({ stack: this.stack.name, step });
  }

  tools(): Promise<Tools> {
    return (this.loadedTools ??= this.loadTools());
  }

  private async loadTools(): Promise<Tools> {
    const { frozen, key } = this.campaign;
    const { env, secrets, identifying } = await stackEnvironment(this.host, frozen.repository, this.stack);
    this.hide(secrets);
    return { env, identity: keyedHash(key, identifying) };
  }

  async cli(version: string | undefined): Promise<Cli> {
    return findCli(this.campaign.frozen.contract.engine, (await this.tools()).env, version);
  }

  async terraformIn(
    cwd: string,
    { cli, isRedirected = false }: { cli: string | undefined; isRedirected?: boolean },
  ): Promise<Terraform> {
    const [{ binary }, { env }] = await Promise.all([this.cli(cli), this.tools()]);
    const { lock, signal } = this;
    const { terragrunt } = this.campaign.frozen.contract;
    return new Terraform(
      { binary, cwd, env },
      {
        run: (invocation) => runCommand(invocation, { scratch: join(this.folder, 'command'), lock, signal }),
        wrap: (invocation) => (terragrunt ? throughTerragrunt(invocation, isRedirected) : invocation),
        log: (text) => this.log(text),
      },
    );
  }

  hide(secrets: string[]): void {
    for (const secret of secrets) this.secrets.add(secret);
    this.redactor = undefined;
  }

  /** For values that may well not be secrets, and so are not remembered. */
  hideForNow(values: string[]): void {
    this.suspected = values;
    this.redactor = undefined;
  }

  redact(text: string): string {
    return (this.redactor ??= createRedactor([...this.secrets, ...this.suspected]))(text);
  }

  redactAll(diagnostics: Diagnostic[]): Diagnostic[] {
    return diagnostics.map((each) => ({
      ...each,
      summary: this.redact(each.summary),
      detail: this.redact(each.detail),
    }));
  }

  get knownSecrets(): string[] {
    return [...this.secrets];
  }

  storeSecrets(): Promise<Ref> {
    return this.campaign.store.putJson(this.knownSecrets);
  }

  /** Kept until `save`, because a later plan can show that a value in it is a secret. */
  log(text: string): void {
    this.transcript += text;
  }

  async save(): Promise<void> {
    const { store } = this.campaign;
    if (this.transcript)
      this.dossier.logs.push({ at: Date.now(), text: await store.put(this.redact(this.transcript)) });
    this.transcript = '';
    await writeDossier(store, this.dossier);
  }
}

/** The lock also keeps a retry from overlapping the attempt before it, or a command that outlived its worker. */
export async function withSession<T>(host: Host, ref: StackRef, work: (session: Session) => Promise<T>): Promise<T> {
  const campaign = await openCampaign(host.home, ref.campaign);
  const stack = campaign.stackNamed(ref.stack);
  const folder = join(workFolder(host.home, ref.campaign.id), 'stacks', slugOf(stack.name));
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return withFileLock(
    join(folder, 'lock'),
    async (lock) => {
      const dossier = await readDossier(campaign.store, stack.name);
      const session = new Session(host, campaign, stack, dossier, folder, lock);
      // A secret loses its mark when it is read from another stack's outputs.
      const upstream = await fewAtATime.map(stack.dependsOn, (name) => readDossier(campaign.store, name));
      for (const { surveys } of [dossier, ...upstream]) {
        const secrets = surveys.findLast((survey) => survey.secrets)?.secrets;
        if (secrets) session.hide(await campaign.store.json<string[]>(secrets));
      }
      return work(session);
    },
    cancellation(),
  );
}
