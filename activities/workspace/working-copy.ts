import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { normalPath } from '../../domain/contract/values.js';
import { TfwaveError } from '../../domain/errors.js';
import { secretsOfState } from '../../domain/redaction/index.js';
import { foldersAbove, LOCKFILE } from '../../domain/terraform/files.js';
import { isEncrypted, markOf, type StateMark } from '../../domain/terraform/state.js';
import { readIfThere } from '../files/read-if-there.js';
import { git } from '../git/git.js';
import { type LockEntry, readLockfile } from '../hcl/lockfile.js';
import { readModules } from '../hcl/read-module.js';
import { initWithCache, linkFromCache } from '../terraform/plugin-cache.js';
import type { Terraform } from '../terraform/terraform.js';
import type { Cli } from '../terraform/version.js';
import {
  forgetBackend,
  type LocalState,
  localStateIn,
  pointAtLocalState,
  refuseRemoteExecution,
  resolvedBackend,
  stateFileOf,
} from './backend.js';
import type { Layout } from './layout.js';
import { withLockEntries } from './lock.js';
import type { Session } from './session.js';
import type { Side } from './trees.js';
import { linkSurroundings, writeCopy } from './write-copy.js';

interface Setup {
  side: Side;
  cli?: string | undefined;
  local?: LocalState | undefined;
  /** Where Terragrunt runs the engine. */
  unpacked?: string | undefined;
}

/** What a finished working copy holds. It is removed before the copy changes, so a half-made one has none. */
export interface Stamp extends Setup {
  inputs: string;
  /** The survey whose plan may be applied here. */
  survey?: string | undefined;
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
  private setup: Setup = { side: 'baseline' };

  constructor(
    private readonly session: Session,
    name: 'copy' | 'rehearsal' = 'copy',
  ) {
    this.folder = join(session.folder, name);
    this.top = join(this.folder, session.campaign.frozen.repository);
    this.directory = join(this.top, session.stack.root);
  }

  get workingDirectory(): string {
    return this.setup.unpacked ?? this.directory;
  }

  /** What `init` has fetched, apart from providers. */
  get downloads(): string {
    return join(this.directory, this.isUnit ? '.terragrunt-cache' : '.terraform/modules');
  }

  private get isUnit(): boolean {
    return this.session.campaign.frozen.contract.terragrunt;
  }

  cli(): Promise<Cli> {
    return this.session.cli(this.setup.cli);
  }

  async terraform(): Promise<Terraform> {
    return (await this.withNoWorkspace()).inWorkspace(this.session.stack.workspace);
  }

  private withNoWorkspace(): Promise<Terraform> {
    return this.session.terraformIn(this.directory, {
      cli: this.setup.cli,
      isRedirected: this.setup.local !== undefined,
    });
  }

  /** `keepModules` holds the downloaded modules still, so that they cannot differ between two plans. */
  async build(layout: Layout, { keepModules = false } = {}): Promise<void> {
    const { stack, campaign } = this.session;
    const { repository, contract } = campaign.frozen;
    await this.write(layout, keepModules ? this.downloads : undefined);
    // Read from the copy, as a git-ignored file may be what configures the backend.
    const written = (await readModules(this.top, stack.root, contract.engine))[0]?.backend;
    refuseRemoteExecution(stack.root, written);
    const isLiteral =
      !this.isUnit &&
      (!written || (written.type === 'local' && stack.backendConfig.length === 0 && contract.engine === 'terraform'));
    if (!isLiteral) await this.init(stack.backendConfig);
    const backend = isLiteral
      ? (written ?? { type: 'local', settings: {} })
      : await resolvedBackend(this.workingDirectory);
    refuseRemoteExecution(stack.root, backend);
    if (backend.type !== 'local') return this.requireWorkspace();
    if (campaign.frozen.remote?.cloned) {
      throw new TfwaveError(
        'no-state',
        `${stack.root} keeps its state in a local file, and this worker has only a clone of the repository.`,
        'Move the state to a remote backend, or use a worker that serves the checkout which holds it.',
      );
    }
    const inRepository = (path: string) =>
      path.startsWith(`${this.folder}/`) ? join(repository, relative(this.top, path)) : path;
    const { path, workspaceDir } = localStateIn(this.workingDirectory, backend.settings);
    await this.useLocal({ path: inRepository(path), workspaceDir: inRepository(workspaceDir) });
  }

  /**
   * Goes from the baseline that was just built to the candidate. Where only lock entries differ, the backend and the
   * modules stay as `init` left them, and it need not run again: the plan itself checks the lockfile and the packages.
   */
  async moveTo(layout: Layout): Promise<void> {
    const { host, campaign } = this.session;
    const { local, cli } = this.setup;
    const lockfile = await this.lockfile();
    const onlyLocksDiffer = lockfile !== '' && !this.isUnit && cli === layout.cli && campaign.frozen.fixes.length === 0;
    if (!onlyLocksDiffer || !(await linkFromCache(host.home, this.directory, layout.wanted.providers))) {
      return this.build(layout, { keepModules: true });
    }
    await this.write(layout, join(this.directory, '.terraform'));
    await writeFile(join(this.directory, LOCKFILE), await withLockEntries(lockfile, layout.wanted.providers));
    this.setup.local = local;
    if (local) await pointAtLocalState(this.directory, local);
  }

  /** A toolchain on a state of its own, for a rehearsal that cannot touch the real one. */
  async buildOn(layout: Layout, state: string, prepare: () => Promise<void>): Promise<void> {
    await this.write(layout);
    await prepare();
    const local = localStateIn(join(this.folder, 'state'), {});
    // OpenTofu may insist on an encrypted state, and `state push` encrypts it as the root is configured to.
    const isPushed = this.session.campaign.frozen.contract.engine === 'tofu';
    const file = isPushed ? join(this.folder, 'pushed.tfstate') : stateFileOf(local, this.session.stack.workspace);
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, state, { mode: 0o600 });
    await this.useLocal(local);
    const { type, settings } = await resolvedBackend(this.workingDirectory);
    if (type !== 'local' || settings.path !== local.path) {
      throw new TfwaveError(
        'backend-overridden',
        'An override file of the root keeps tfwave from rehearsing on a state of its own.',
        'Rename it to sort before zzzz.',
      );
    }
    if (isPushed) await (await this.terraform()).pushState(file);
  }

  private async write(layout: Layout, keep?: string): Promise<void> {
    await rm(`${this.folder}.json`, { force: true });
    if (this.setup.unpacked) await forgetBackend(this.setup.unpacked);
    this.setup = { side: layout.side, cli: layout.cli };
    await writeCopy(this.folder, this.top, layout, keep);
    await this.relink(layout);
    // Terragrunt's get_repo_root() asks git.
    if (this.isUnit) await git(this.top, ['init', '--quiet', '--template=']);
  }

  relink(layout: Layout): Promise<void> {
    const { allRoots, frozen } = this.session.campaign;
    const named = new Set(
      frozen.contract.checks.flatMap(({ run = [] }) =>
        run.flatMap((word) => [normalPath(word), ...foldersAbove(normalPath(word))]),
      ),
    );
    return linkSurroundings(this.top, layout, (path) => allRoots.has(path) && !named.has(path));
  }

  private async useLocal(local: LocalState): Promise<void> {
    this.setup.local = local;
    await pointAtLocalState(this.directory, local);
    await this.init([]);
  }

  /** Without the workspace selected, as selecting a mistyped one would create it. */
  private async init(backendConfig: string[]): Promise<void> {
    const { host, signal } = this.session;
    const terraform = await this.withNoWorkspace();
    const step = `${this.setup.side} init`;
    const init = async (engine: Terraform) => {
      const entries = await this.lockEntries();
      const linkAndInit = async () => {
        if (!this.isUnit) await linkFromCache(host.home, this.directory, entries);
        await engine.init(step, backendConfig);
      };
      await initWithCache(host.home, entries, linkAndInit, signal);
    };
    // Terragrunt's own init would pass the unit's backend settings, and so undo the redirection.
    const bypassesTerragrunt = this.isUnit && this.setup.local !== undefined;
    await (bypassesTerragrunt ? terraform.getModules(step) : init(terraform));
    if (this.isUnit)
      this.setup.unpacked ??= (
        JSON.parse(await terraform.askTerragrunt('info', 'print')) as { working_dir: string }
      ).working_dir;
    if (bypassesTerragrunt) {
      await init(terraform.directlyIn(this.workingDirectory));
      await writeFile(join(this.directory, LOCKFILE), await this.lockfile());
    }
    this.session.hide((await resolvedBackend(this.workingDirectory)).secrets);
  }

  private async requireWorkspace(): Promise<void> {
    const { workspace, name } = this.session.stack;
    if (workspace === undefined || (await (await this.withNoWorkspace()).workspaces()).includes(workspace)) return;
    throw new TfwaveError(
      'no-state',
      `The backend has no workspace ${workspace}.`,
      `Correct the workspace of ${name} in the contract.`,
    );
  }

  async lockfile(): Promise<string> {
    return (await readIfThere(join(this.workingDirectory, LOCKFILE))) ?? '';
  }

  async lockEntries(): Promise<LockEntry[]> {
    return readLockfile(await this.lockfile());
  }

  get stateFile(): string | undefined {
    return this.setup.local && stateFileOf(this.setup.local, this.session.stack.workspace);
  }

  async state(): Promise<State> {
    const { stateFile } = this;
    const stored = stateFile && ((await readIfThere(stateFile)) ?? '');
    const text = stored === undefined || isEncrypted(stored) ? await (await this.terraform()).pullState() : stored;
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

  stamp(stamp: Omit<Stamp, keyof Setup>): Promise<void> {
    return writeFile(`${this.folder}.json`, JSON.stringify({ ...this.setup, survey: undefined, ...stamp }));
  }

  /** Takes up the copy that an earlier activity left, if it is whole. */
  async reopen(): Promise<Stamp | undefined> {
    const text = await readIfThere(`${this.folder}.json`);
    const stamp = text?.endsWith('}') && existsSync(this.directory) ? (JSON.parse(text) as Stamp) : undefined;
    this.setup = stamp ?? this.setup;
    return stamp;
  }

  remove(): Promise<void> {
    return rm(this.folder, { recursive: true, force: true });
  }
}
