import { createReadStream } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { decode } from 'whatwg-encoding';
import { messageOf, TfwaveError } from '../../../domain/errors.js';
import { MAX_JSON_BYTES, refuseOversized } from '../../../domain/plan/parse-json.js';
import { type DiffRules, diffPlans, exitCodeOf, readPlan } from '../../diff.js';
import { renderDiff, renderDiffMarkdown } from '../../render/diff.js';
import { respond } from '../output.js';

export interface DiffOptions {
  json?: boolean;
  markdown?: boolean;
  contract?: string;
}

async function readText(file: string): Promise<string> {
  const unreadable = (error: unknown) => {
    throw new TfwaveError('file-unreadable', `Cannot read ${file}: ${messageOf(error)}`, 'Check the path.');
  };
  const stats = await stat(file).catch(unreadable);
  refuseOversized(stats.size, file);
  // A pipe has no size, so there the read itself is bounded.
  const reading = stats.isFile() ? readFile(file) : buffer(createReadStream(file, { end: MAX_JSON_BYTES }));
  const bytes = await reading.catch(unreadable);
  refuseOversized(bytes.length, file);
  return decode(bytes, 'UTF-8');
}

async function readRules(file: string): Promise<DiffRules> {
  const { readContract } = await import('../../../domain/contract/read-contract.js');
  const { rulesOf } = await import('../../../domain/contract/rules.js');
  const contract = readContract(await readText(file), file);
  return { ...rulesOf(contract), risks: contract.risks, checks: contract.checks.map(({ name }) => name) };
}

export async function run(baseline: string, candidate: string, options: DiffOptions): Promise<number> {
  if (options.json && options.markdown) {
    throw new TfwaveError('usage', '--json and --markdown cannot be used together.', 'Give one of them.');
  }
  const rules = options.contract === undefined ? {} : await readRules(options.contract);
  const plan = async (file: string) => readPlan(await readText(file), file);
  const diff = diffPlans(await plan(baseline), await plan(candidate), rules);
  respond(options, diff, () => (options.markdown ? renderDiffMarkdown(diff) : renderDiff(diff)));
  return exitCodeOf(diff);
}
