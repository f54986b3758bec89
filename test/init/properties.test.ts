import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readContract } from '../../domain/contract/read-contract.js';
import { resolveStacks } from '../../domain/contract/resolve-stacks.js';
import { stackFinder } from '../../domain/contract/stack-names.js';
import { contractText } from '../../domain/proposal/contract-text.js';
import type { FoundRoot } from '../../domain/proposal/findings.js';
import { globber } from '../../domain/proposal/globs.js';
import { propose } from '../../domain/proposal/propose.js';

const ODD = [
  '*',
  '[a]',
  '{a,b}',
  '!x',
  '-x',
  'a: b',
  '# c',
  'null',
  '1.10',
  "it's",
  '"',
  'a\nb: c',
  '\u00A0x',
  'x\u00A0y',
  'a\u2028b',
  '\u001b[2J',
  'a\\b',
  'é😀',
  '~',
  '\uFFFD',
  '(a|b)',
  '.hid',
];
const plain = fc.constantFrom(
  'dev',
  'prod',
  'staging',
  'a',
  'b',
  'a-prod',
  'b-prod',
  'a-dev',
  'prod-',
  '-prod',
  'network',
  'governance',
);
const segment = fc.oneof({ arbitrary: plain, weight: 6 }, fc.constantFrom(...ODD));
const pathOf = (part) => fc.array(part, { minLength: 1, maxLength: 3 }).map((parts) => parts.join('/'));
const TYPES = ['aws_vpc', 'aws_eks_cluster', 'aws_db_instance', 'aws_sqs_queue', 'aws_organizations_policy'];

const rootAt = (path: string, resourceTypes: string[], needs: string[], labels: string[] = []): FoundRoot => ({
  path,
  isUnit: false,
  excuse: undefined,
  remoteExecution: false,
  providers: ['hashicorp/aws'],
  hasUnseenCode: false,
  constraints: new Map(),
  lockfile: 'committed',
  locked: new Map([['hashicorp/aws', '5.0.0']]),
  resourceTypes,
  modules: [],
  doubts: [],
  stacks: (labels.length > 0 ? labels : ['']).map((label) => ({
    label,
    name: label ? `${path}/ws-${label}` : path,
    root: path,
    ...(label && { workspace: label }),
    varFiles: label ? [`${label}.tfvars`] : [],
    backendConfig: [],
    needs,
    unmatched: [path],
    stateAbsent: false,
  })),
});

function roundTrip(roots: FoundRoot[]) {
  const allRoots = roots.map(({ path }) => path);
  const proposal = propose(
    { engine: 'terraform', engineReason: '', roots, calledModules: [], allRoots, allUnits: [], uncommitted: [] },
    {},
  );
  const text = contractText(proposal, allRoots);
  return { proposal, text, estate: resolveStacks(readContract(text, 'campaign.yaml'), allRoots) };
}

test('the contract says exactly what was proposed, and no dependency comes after its dependent', () => {
  const shape = fc.record({
    path: pathOf(segment),
    types: fc.subarray(TYPES, { maxLength: 2 }),
    needs: fc.array(fc.nat(), { maxLength: 2 }),
    labels: fc.oneof({ arbitrary: fc.constant([]), weight: 4 }, fc.uniqueArray(segment, { maxLength: 3 })),
  });
  fc.assert(
    fc.property(fc.uniqueArray(shape, { selector: ({ path }) => path, maxLength: 30, size: 'max' }), (shapes) => {
      const needsOf = ({ needs, path }) =>
        [...new Set<string>(needs.map((n) => shapes[n % shapes.length].path))].filter((need) => need !== path);
      const roots = [
        rootAt('.', [], []),
        ...shapes.map((each) => rootAt(each.path, each.types, needsOf(each), each.labels)),
      ];
      const { proposal, text, estate } = roundTrip(roots);
      const summary = (stacks) =>
        Object.fromEntries(
          stacks.map(({ name, root, wave, workspace, varFiles, dependsOn }) => [
            name,
            [root, wave, workspace, varFiles, dependsOn.toSorted()],
          ]),
        );
      expect(summary(estate.stacks)).toEqual(summary(proposal.stacks));
      expect(estate.waves.map(({ name }) => name)).toEqual(proposal.waves.map(({ name }) => name));
      expect(text).not.toMatch(/(?!\n)\p{Cc}/u);
      const rank = (name) => proposal.waves.findIndex(({ stacks }) => stacks.includes(name));
      const late = roots
        .flatMap(({ stacks }) => stacks)
        .filter(({ name, needs }) => rank(name) >= 0 && needs.some((need) => rank(need) > rank(name)));
      expect(late).toEqual([]);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('globs match the names that they stand for, and no other', () => {
  const few = fc.oneof(
    { arbitrary: fc.constantFrom('a', 'b', 'a-x', 'b-x', 'a-', '-x', '.a'), weight: 20 },
    fc.constantFrom(...ODD),
  );
  const entries = fc.uniqueArray(fc.tuple(pathOf(few), fc.nat(4)), {
    selector: ([name]) => name,
    maxLength: 60,
    size: 'max',
  });
  fc.assert(
    fc.property(entries, (all) => {
      const names = all.map(([name]) => name);
      const wanted = all.filter(([, odds]) => odds > 0).map(([name]) => name);
      expect(stackFinder(names)(globber(names)(wanted), 'test').sort()).toEqual(wanted.sort());
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('a chain of thousands of stacks is put in order', () => {
  const roots = Array.from({ length: 3000 }, (_, n) =>
    rootAt(`prod/${n}`, TYPES.slice(3, 4), n > 0 ? [`prod/${n - 1}`] : []),
  );
  const { estate } = roundTrip(roots.toReversed());
  expect(estate.stacks.map(({ name }) => name)).toEqual(roots.map(({ path }) => path));
});
