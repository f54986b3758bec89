import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import type { Diagnostic } from '../../domain/diagnostic.js';
import { faultOf } from '../../domain/terraform/faults.js';
import { diagnosticsOf, readable, readStream } from '../../domain/terraform/output.js';
import type { Invocation } from './apply-job.js';
import type { CommandResult } from './command.js';
import { terragruntCommand } from './terragrunt.js';

/** A command that failed. Its diagnostics are not redacted yet. */
export class CommandFailure extends Error {
  constructor(
    readonly step: string,
    readonly diagnostics: Diagnostic[],
  ) {
    super(`${step} failed`);
  }
}

/** The command failed on the code or the state, not on the machine or its credentials. */
export const isConfigurationFault = (error: unknown): error is CommandFailure =>
  error instanceof CommandFailure && faultOf(error.diagnostics) === 'configuration';

export interface Runner {
  /** Turns an engine's command into the one that is run. */
  wrap(invocation: Invocation): Invocation;
  run(invocation: Invocation): Promise<CommandResult>;
  log(text: string): void;
}

export interface Planned {
  diagnostics: Diagnostic[];
  failed: boolean;
  /** A failed plan can still write its file. */
  saved: boolean;
}

/** The commands that tfwave runs in one directory, as argument lists. */
export class Terraform {
  constructor(
    private readonly place: Omit<Invocation, 'args'>,
    private readonly runner: Runner,
  ) {}

  inWorkspace(workspace: string | undefined): Terraform {
    return new Terraform({ ...this.place, env: { ...this.place.env, TF_WORKSPACE: workspace } }, this.runner);
  }

  /** The engine itself, in the directory that Terragrunt has prepared. */
  directlyIn(cwd: string): Terraform {
    return new Terraform({ ...this.place, cwd }, { ...this.runner, wrap: (invocation) => invocation });
  }

  invocation(...args: string[]): Invocation {
    return this.runner.wrap({ ...this.place, args });
  }

  async init(step: string, backendConfig: string[]): Promise<void> {
    const settings = backendConfig.map((setting) => `-backend-config=${setting}`);
    const result = await this.runner.run(
      this.invocation('init', '-no-color', '-input=false', '-reconfigure', ...settings),
    );
    const events = readStream(`${result.stdout}\n${result.stderr}`);
    const diagnostics = diagnosticsOf(events);
    // Its output can repeat backend settings and says little else, so only what went wrong is kept.
    if (result.exitCode !== 0) this.fail(step, result, diagnostics);
    const overridden = diagnostics.find(({ summary }) => /development overrides/i.test(summary));
    if (overridden) this.fail(step, result, [{ ...overridden, severity: 'error' }]);
  }

  async plan(
    step: string,
    { out, varFiles, refresh }: { out: string; varFiles: string[]; refresh: boolean },
  ): Promise<Planned> {
    await rm(out, { force: true });
    const options = [...varFiles.map((file) => `-var-file=${file}`), ...(refresh ? [] : ['-refresh=false'])];
    const result = await this.runner.run(this.invocation('plan', '-json', '-input=false', `-out=${out}`, ...options));
    const events = readStream(`${result.stdout}\n${result.stderr}`);
    this.runner.log(`== ${step}\n${readable(events)}\n`);
    const failed = result.exitCode !== 0;
    const diagnostics = diagnosticsOf(events);
    return { diagnostics: failed ? withAnError(result, diagnostics) : diagnostics, failed, saved: existsSync(out) };
  }

  showJson = (step: string, planFile: string): Promise<string> => this.output(step, 'show', '-json', planFile);

  showText = (step: string, planFile: string): Promise<string> => this.output(step, 'show', '-no-color', planFile);

  pullState = (): Promise<string> => this.output('state pull', 'state', 'pull', '-no-color');

  pushState = (file: string): Promise<string> => this.output('state push', 'state', 'push', '-no-color', file);

  /** It writes the state, so it is only for a rehearsal's own. */
  refresh = (step: string, varFiles: string[]): Promise<string> =>
    this.output(step, 'refresh', '-no-color', '-input=false', ...varFiles.map((file) => `-var-file=${file}`));

  getModules = (step: string): Promise<string> => this.output(step, 'get', '-no-color');

  outputs = (): Promise<string> => this.output('output', 'output', '-json');

  askTerragrunt = (...args: string[]): Promise<string> =>
    this.stdoutOf(`terragrunt ${args[0]}`, terragruntCommand({ ...this.place, args }));

  async workspaces(): Promise<string[]> {
    const listing = await this.output('workspace list', 'workspace', 'list', '-no-color');
    return listing.split('\n').map((line) => line.replace(/^\*/, '').trim());
  }

  private output(step: string, ...args: string[]): Promise<string> {
    return this.stdoutOf(step, this.invocation(...args));
  }

  private async stdoutOf(step: string, invocation: Invocation): Promise<string> {
    const result = await this.runner.run(invocation);
    if (result.exitCode !== 0) this.fail(step, result, diagnosticsOf(readStream(result.stderr)));
    return result.stdout;
  }

  private fail(step: string, result: CommandResult, diagnostics: Diagnostic[]): never {
    this.runner.log(`== ${step}\n${readable(readStream(result.stderr))}\n`);
    throw new CommandFailure(step, withAnError(result, diagnostics));
  }
}

const LAST_LINES = 8;

function withAnError({ exitCode, stderr }: CommandResult, diagnostics: Diagnostic[]): Diagnostic[] {
  if (diagnostics.some(({ severity }) => severity === 'error')) return diagnostics;
  const summary =
    exitCode === undefined || exitCode > 128 ? 'The command was killed' : `The command exited with ${exitCode}`;
  const detail = readable(readStream(stderr)).split('\n').slice(-LAST_LINES).join('\n');
  return [...diagnostics, { severity: 'error', summary, detail }];
}
