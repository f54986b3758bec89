import { z } from 'zod';
import { allowedRuleSchema, blockRuleSchema, riskRowSchema } from '../causes/rule-schemas.js';
import { durationMs } from '../duration.js';
import { PROVIDER_SOURCE } from '../provider-address.js';
import { freezeSchema, windowSchema } from './calendar-schema.js';
import { looksSecret } from './secrets.js';
import { stackSchema } from './stack-schema.js';
import {
  constraint,
  count,
  duration,
  flag,
  label,
  lenient,
  line,
  listOf,
  oneOrList,
  positiveDuration,
  repositoryPath,
  sentence,
  version,
  word,
} from './values.js';

// A campaign's own branches use these names.
const RESERVED_WAVES = ['rollback', 'revert', 'amendment', 'remainder'];

const someStacks = oneOrList(repositoryPath).refine((names) => names.length > 0, 'must name a stack');

const provider = line.toLowerCase().regex(PROVIDER_SOURCE, 'must be a provider address, such as hashicorp/aws');

const versions = {
  current_lock: version
    .optional()
    .describe("The version in use. It is checked when given; otherwise each root's own lock holds."),
  candidate_constraint: constraint
    .optional()
    .describe('The constraint that the roots get. It is resolved to one exact version at the start.'),
  candidate_version: version
    .optional()
    .describe('The exact version to move to. Give this, `candidate_constraint`, or both.'),
};

export const changeSchema = z.strictObject({
  provider: provider
    .optional()
    .describe('The provider to upgrade, as in `required_providers`. Give this or `candidate_cli`.'),
  ...versions,
  coupled: listOf(z.strictObject({ provider: provider.describe('The other provider.'), ...versions })).describe(
    'Providers that cannot move apart from `provider`. Any other that moves blocks the stack.',
  ),
  terraform_cli: version
    .optional()
    .describe(
      "The version of the engine in use. Default: the repository's pin for each root, or else the first on PATH.",
    ),
  candidate_cli: version
    .optional()
    .describe('The version of the engine to move to, in a campaign that moves no provider.'),
  platforms: oneOrList(line.toLowerCase().regex(/^[a-z0-9]+_[a-z0-9]+$/, 'must be a platform, such as linux_amd64'))
    .optional()
    .describe("The platforms that get hashes, beside the worker's own. Default: those that the lockfiles serve."),
  fixes: line
    .regex(/^[^-\s]\S*$/, 'must be a git ref, such as aws-6-fixes')
    .optional()
    .describe('A git ref with the code changes that the new version needs.'),
  canary_stack: someStacks.describe('Stacks, by name or glob, of the wave `canary`.'),
  production_stacks: listOf(repositoryPath).describe('Stacks of the wave `production`, unless another wave has them.'),
});

const waveSchema = z.strictObject({
  name: label
    .overwrite((name) => (/^(canary|production)$/i.test(name) ? name.toLowerCase() : name))
    .refine((name) => !RESERVED_WAVES.includes(name.toLowerCase()), `must not be ${RESERVED_WAVES.join(', ')}`)
    .describe('Part of the branch name. `canary` or `production` without `stacks` sets options for that wave.'),
  stacks: listOf(repositoryPath).describe('Stacks, by name or glob.'),
  parallel: count.optional().describe('How many stacks are applied at once.'),
  soak: duration.default('0s').describe('How long to keep checking before the next wave.'),
  check_every: positiveDuration.default('5m').describe('How often the checks run during the soak.'),
});

const checkSchema = z
  .strictObject({
    name: line.describe('What rules and reports call the check.'),
    run: z
      .array(z.string(), 'must be a list of arguments, such as [./checks/smoke.sh, --fast]')
      .refine(([command]) => Boolean(command), 'must start with a command')
      .optional()
      .describe('A command and its arguments, run without a shell. Exit 0 passes, 1 fails, any other is inconclusive.'),
    http: z
      .url({ protocol: /^https?$/, error: 'must be an http or https URL' })
      .refine((url) => !looksSecret('', url), 'must not hold a secret; use a `run` check that reads it on the worker')
      .optional()
      .describe('A URL that must answer with success. Give this or `run`.'),
    stacks: someStacks.optional().describe('Stacks, by name or glob, that it runs for. Default: all.'),
    timeout: positiveDuration.default('5m').describe('After this long the check is inconclusive.'),
  })
  .refine((check) => (check.run === undefined) !== (check.http === undefined), 'needs either "run" or "http"');

/** The shape of campaign.yaml. Rules that span several keys are in cross-checks.ts. */
export const contractSchema = z.strictObject({
  change: changeSchema.describe('What moves, and where it goes first.'),
  engine: word(['terraform', 'tofu']).prefault('terraform').describe('The CLI that plans and applies.'),
  terragrunt: flag.default(false).describe('The roots are Terragrunt units, and Terragrunt runs the engine.'),
  stacks: listOf(stackSchema).describe('Stacks that need more than a directory. Any other is named by its path.'),
  waves: listOf(waveSchema).describe('Waves between `canary` and `production`, in order.'),
  allowed: listOf(z.union([sentence, lenient(allowedRuleSchema)])).describe(
    'Differences that are explained in advance. A sentence is a checklist item for approvers.',
  ),
  block: listOf(z.union([sentence, lenient(blockRuleSchema)])).describe(
    'Differences that always block. A sentence is a checklist item for approvers.',
  ),
  evidence: listOf(sentence).describe('Checklist items for approvers.'),
  risks: listOf(lenient(riskRowSchema)).describe('Rows added to the built-in risk tables.'),
  policies: listOf(repositoryPath).describe('Directories of Rego policies for conftest.'),
  checks: listOf(checkSchema).describe('What proves that a stack works after its apply.'),
  approvals: z
    .strictObject({
      required: count.prefault(1).describe('How many people approve each gate; at most as many as `from` names.'),
      from: listOf(line).describe('Who may approve. Default: anyone.'),
      remind_after: positiveDuration.default('24h').describe('When a waiting gate is overdue.'),
    })
    .prefault({})
    .describe('Who approves a wave.'),
  landing: word(['branch', 'pull_request'])
    .prefault('branch')
    .describe(
      'How a wave reaches the base branch: a branch that a person merges, or a pull request on GitHub or GitLab.',
    ),
  rollback: z
    .strictObject({
      owner: line.optional().describe('Who decides on a rollback.'),
      deadline: positiveDuration.optional().describe('When that decision is overdue.'),
    })
    .prefault({})
    .describe('Who answers for the way back.'),
  windows: listOf(windowSchema).describe('When applies may start. A wave that no window applies to is always open.'),
  freezes: listOf(freezeSchema).describe('When no apply may start.'),
  max_plan_age: positiveDuration
    .refine((age) => durationMs(age) <= durationMs('1h'), 'must be at most 1h')
    .default('1h')
    .describe('An older plan is made again before it is applied. At most `1h`.'),
});

export type Contract = z.output<typeof contractSchema>;
export type Check = Contract['checks'][number];
export type { EnvValue } from './stack-schema.js';
