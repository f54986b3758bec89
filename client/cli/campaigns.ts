import { posix } from 'node:path';
import { TfwaveError } from '../../domain/errors.js';
import type { DecisionResult } from '../decisions.js';
import { follow } from '../next-steps.js';
import { linesOf, nextLine } from '../render/layout.js';
import { Tfwave } from '../tfwave.js';
import { type OutputOptions, respond } from './output.js';

export const EXIT_QUEUED = 4;

export type ReasonOptions = OutputOptions & { reason?: string };

/** The API, with this process's settings. The process exits outright, which closes its connection. */
export const tfwave = new Tfwave();

/** A stack's name as the contract has it, from the `./envs/dev/` that a shell completes. */
export const stackName = (typed: string): string => posix.normalize(typed).replace(/(?<=.)\/$/, '');

export const usageError = (command: string, problem: string): TfwaveError =>
  new TfwaveError('usage', problem, `tfwave ${command} --help`);

export function reasonOf(command: string, { reason }: ReasonOptions): string {
  if (reason?.trim()) return reason;
  throw usageError(command, `${command} needs --reason, which goes on the record.`);
}

/** Prints the ruling on a decision, and gives its exit code. */
export function answer(id: string, { guidance, ...result }: DecisionResult, options: OutputOptions): number {
  const { outcome, message } = result;
  if (outcome === 'refused') throw new TfwaveError('refused', message, `tfwave status ${id}`);
  const { awaiting = null, next = [follow(id)] } = guidance ?? {};
  // The later steps need evidence, which a decision does not stop to read.
  const first = next.slice(0, 1);
  respond(options, { id, ...result, awaiting, next: first }, [...linesOf(message), ...first.map(nextLine)].join('\n'));
  return outcome === 'queued' ? EXIT_QUEUED : 0;
}
