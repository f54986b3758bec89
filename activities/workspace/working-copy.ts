import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { TfwaveError } from '../../domain/errors.js';
import { secretsOfState } from '../../domain/redaction/index.js';
import { LOCKFILE } from '../../domain/terraform/files.js';
import { markOf, type StateMark } from '../../domain/terraform/state.js';
import { readIfThere } from '../files/read-if-there.js';
import { type LockEntry, readLockfile } from '../hcl/lockfile.js';
import { readModules } from '../hcl/read-module.js';
import { initWithCache } from '../terraform/plugin-cache.js';
import type { Terraform } from '../terraform/terraform.js';
import {
  type LocalState,
  localStateIn,
  pointAtLocalState,
  refuseRemoteExecution,
  resolvedBackend,
  stateFileOf,
} from './backend.js';
import type { Layout } from './layout.js';
import type { Session } from './session.js';
import type { Side } from './trees.js';
import { linkSurroundings, writeCopy } from './write-copy.js';

/** What a finished working copy holds. It is removed before the copy changes, so a half-made one has none. */
export interface Stamp {
  side: Side;
  inputs: string;
  /** The survey whose plan may be applied here. */
  survey?: string | undefined;
  local?: LocalState | undefined;
}

export interface State {
  text: string;
  mark: StateMark;
}

/** A stack's own directory for Terraform, on its real state. Both plans and the apply run at this one path. */
export class WorkingCopy {
  readonly top: string;
  readonly directory: string;
  private readonly folder: string;
  private local: LocalState | undefined;

  constructor(
    private readonly session: Session,
    name: 'copy' | 'rehearsal' = 'copy',
  ) {
    this.folder = join(session.folder, name);
    this.top = join(this.folder, session.campaign.frozen.repository);
    this.directory = join(this.top, session.stack.root);
  }

  async terraform(): Promise<Terraform> {
    return (await this.session.terraformIn(this.directory)).inWorkspace(this.session.stack.workspace);
  }

  /** `keepModules` holds the downloaded modules still, so that only the provider differs between two plans. */
  async build(layout: Layout, { keepModules = false } = {}): Promise<void> {
    const { stack, campaign } = this.session;
    await this.write(layout, keepModules);
    // Read from the copy, as a git-ignored file may be what configures the backend.
    const [{ backend } = { backend: undefined }] = await readModules(
      this.top,
      stack.root,
      campaign.frozen.contract.engine,
    );
    refuseRemoteExecution(stack.root, backend);
    if (backend && backend.type !== 'local') {
      this.local = undefined;
      await this.init(layout.side, stack.backendConfig);
      return this.requireWorkspace();
    }
    const isLiteral = !backend || (stack.backendConfig.length === 0 && campaign.frozen.contract.engine === 'terraform');
    if (!isLiteral) await this.init(layout.side, stack.backendConfig);
    const settings = isLiteral ? (backend?.settings ?? {}) : (await resolvedBackend(this.directory)).settings;
    await this.useLocal(layout.side, localStateIn(join(campaign.frozen.repository, stack.root), settings));
  }

  /** The old toolchain on a state of its own, for a rehearsal that cannot touch the real one. */
  async buildOn(layout: Layout, state: string, prepare: () => Promise<void>): Promise<void> {
    await this.write(layout, false);
    await prepare();
    const local = localStateIn(join(this.folder, 'state'), {});
    const file = stateFileOf(local, this.session.stack.workspace);
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, state, { mode: 0o600 });
    await this.useLocal(layout.side, local);
  }

  private async write(layout: Layout, keepModules: boolean): Promise<void> {
    await rm(`${this.folder}.json`, { force: true });
    await writeCopy(
      this.folder,
      this.top,
      layout,
      keepModules ? join(this.directory, '.terraform', 'modules') : undefined,
    );
    await this.relink(layout);
  }

  relink(layout: Layout): Promise<void> {
    return linkSurroundings(this.top, layout, this.session.campaign.allRoots);
  }

  private async useLocal(side: Side, local: LocalState): Promise<void> {
    this.local = local;
    await pointAtLocalState(this.directory, local);
    await this.init(side, []);
  }

  /** Without the workspace selected, as selecting a mistyped one would create it. */
  private async init(side: Side, backendConfig: string[]): Promise<void> {
    const { host, signal } = this.session;
    const terraform = await this.session.terraformIn(this.directory);
    await initWithCache(
      host.home,
      await this.lockEntries(),
      () => terraform.init(`${side} init`, backendConfig),
      signal,
    );
    this.session.hide((await resolvedBackend(this.directory)).secrets);
  }

  private async requireWorkspace(): Promise<void> {
    const { workspace, name } = this.session.stack;
    if (
      workspace === undefined ||
      (await (await this.session.terraformIn(this.directory)).workspaces()).includes(workspace)
    )
      return;
    throw new TfwaveError(
      'no-state',
      `The backend has no workspace ${workspace}.`,
      `Correct the workspace of ${name} in the contract.`,
    );
  }

  lockfile(): Promise<string> {
    return readFile(join(this.directory, LOCKFILE), 'utf8');
  }

  async lockEntries(): Promise<LockEntry[]> {
    return readLockfile(await this.lockfile());
  }

  get stateFile(): string | undefined {
    return this.local && stateFileOf(this.local, this.session.stack.workspace);
  }

  async state(): Promise<State> {
    const { stateFile } = this;
    const text = stateFile ? ((await readIfThere(stateFile)) ?? '') : await (await this.terraform()).pullState();
    // This also refuses text that is not JSON, with a message that does not quote it.
    this.session.hide(secretsOfState(text));
    const mark = markOf(text);
    if (mark) return { text, mark };
    throw new TfwaveError(
      'no-state',
      `There is no state ${stateFile ? `in ${stateFile}` : 'in its backend'}, so a plan would create everything.`,
      'Check its backend settings and workspace, or apply it once with the present provider.',
    );
  }

  stamp(stamp: Omit<Stamp, 'local'>): Promise<void> {
    return writeFile(`${this.folder}.json`, JSON.stringify({ ...stamp, local: this.local }));
  }

  /** Takes up the copy that an earlier activity left, if it is whole. */
  async reopen(): Promise<Stamp | undefined> {
    const [text, lockfile] = await Promise.all([
      readIfThere(`${this.folder}.json`),
      readIfThere(join(this.directory, LOCKFILE)),
    ]);
    const stamp = text?.endsWith('}') && lockfile ? (JSON.parse(text) as Stamp) : undefined;
    this.local = stamp?.local;
    return stamp;
  }

  remove(): Promise<void> {
    return rm(this.folder, { recursive: true, force: true });
  }
}
