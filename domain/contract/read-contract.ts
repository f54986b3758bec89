import { TfwaveError } from '../errors.js';
import { crossChecks } from './cross-checks.js';
import { type KeyPath, type Problem, parseShape, pathText } from './problems.js';
import { readYaml } from './read-yaml.js';
import { type Contract, changeSchema, contractSchema } from './schema.js';
import { isMapping } from './values.js';

export const MAX_CONTRACT_LENGTH = 2 * 2 ** 20;
// Aliases can make a short file stand for a huge or endless one.
const MAX_VALUES = 500_000;
const MAX_DEPTH = 12;

type Refuse = (problem: Problem) => never;

/** Keys in any letter case mean the same, except the names of environment variables. */
function lowerKeys(contract: unknown, refuse: Refuse): unknown {
  let values = 0;
  function lower(value: unknown, path: KeyPath): unknown {
    if (++values > MAX_VALUES || path.length > MAX_DEPTH) {
      refuse({ path: path.slice(0, 1), message: 'is too large or too deeply nested', next: 'Use fewer aliases.' });
    }
    if (Array.isArray(value)) return value.map((each, index) => lower(each, [...path, index]));
    if (!isMapping(value)) return value;
    const entries = new Map<string, unknown>();
    for (const [written, each] of Object.entries(value)) {
      const key = path.at(-1) === 'env' ? written : written.toLowerCase();
      if (entries.has(key)) refuse({ path: [...path, written], message: 'is given twice', next: 'Keep one.' });
      entries.set(key, lower(each, [...path, key]));
    }
    return Object.fromEntries(entries);
  }
  return lower(contract, []);
}

/**
 * A section left empty is absent, and the keys of an empty `change` may follow it unindented, as when copied from a web
 * page. Deeper down an empty value stays an error: dropping it would widen a rule.
 */
function tidySections(contract: unknown): unknown {
  if (!isMapping(contract)) return contract;
  const filled = (section: Record<string, unknown>, shape: object) =>
    Object.entries(section).filter(([key, value]) => value !== null || !Object.hasOwn(shape, key));
  const isStray = ([key]: [string, unknown]) => contract.change === null && Object.hasOwn(changeSchema.shape, key);
  const top = filled(contract, contractSchema.shape);
  const change = contract.change === null ? Object.fromEntries(top.filter(isStray)) : contract.change;
  return {
    ...Object.fromEntries(top.filter((entry) => !isStray(entry))),
    change: isMapping(change) ? Object.fromEntries(filled(change, changeSchema.shape)) : change,
  };
}

function validate(value: unknown, refuse: Refuse): Contract {
  const shape = parseShape(value);
  const [problem] = 'contract' in shape ? crossChecks(shape.contract) : shape.problems;
  if ('contract' in shape && !problem) return shape.contract;
  return refuse(problem ?? { path: [], message: 'is not valid' });
}

const invalid = (place: string, message: string, next = 'Correct it; docs/contract.md describes every key.') =>
  new TfwaveError('contract-invalid', `${place}: ${message}${/[.?]$/.test(message) ? '' : '.'}`, next);

const describe = ({ path, message }: Problem) => `${pathText(path)}${/^[A-Z]/.test(message) ? ':' : ''} ${message}`;

/** Text copied from a web page can have no-break spaces in its indentation and after its keys. */
const plainSpaces = (text: string): string =>
  text
    .replace(/^\uFEFF/, '')
    .replace(/\r\n?/g, '\n')
    .replace(/^[ \u00A0-]*(?:\w+:[ \u00A0]*)?/gm, (start) => start.replaceAll('\u00A0', ' '));

export function readContract(text: string, fileName: string): Contract {
  if (text.length > MAX_CONTRACT_LENGTH) {
    throw new TfwaveError(
      'contract-too-large',
      `${fileName} is larger than 2 MiB.`,
      'Name stacks with globs, or split the campaign.',
    );
  }
  const fail = (line: number, message: string, next?: string): never => {
    throw invalid(`${fileName}:${line}`, message, next);
  };
  const garbled = Math.max(text.indexOf('\0'), text.indexOf('\uFFFD'));
  if (garbled >= 0)
    fail(text.slice(0, garbled).split('\n').length, 'this is not UTF-8 text', 'Save the file as UTF-8.');
  if (/^\s*```/.test(text)) fail(1, 'the file starts with a Markdown fence', 'Remove the lines with ```.');
  const { value, lineOf } = readYaml(plainSpaces(text), fail);
  if (value === null)
    fail(1, 'the contract is empty', 'Add "change" with provider, candidate_constraint and canary_stack.');
  const refuse: Refuse = (problem) => fail(lineOf(problem.path), describe(problem), problem.next);
  return validate(tidySections(lowerKeys(value, refuse)), refuse);
}

/** Validates a contract that arrived as data, such as what `readContract` gave to a client. */
export const checkContract = (value: unknown): Contract =>
  validate(value, (problem) => {
    throw invalid('Contract', describe(problem), problem.next);
  });
