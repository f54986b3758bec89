import { z } from 'zod';

const glob = z.string().min(1);

const matchers = {
  type: glob.optional().describe('Resource type, such as `aws_instance` or `aws_s3_*`.'),
  address: glob
    .optional()
    .describe('Resource address. `*` stands for any text; brackets, quotes and dots stand for themselves.'),
  path: glob
    .optional()
    .describe('Attribute path, with or without list indexes. It also covers everything nested under it.'),
  action: z
    .enum(['create', 'update', 'replace', 'delete', 'forget', 'move', 'import'])
    .optional()
    .describe('Planned action.'),
  stacks: z.array(glob).min(1).optional().describe('Stack names or globs. Default: every stack.'),
};

const namesSomething = (rule: { type?: unknown; address?: unknown; path?: unknown; action?: unknown }) =>
  [rule.type, rule.address, rule.path, rule.action].some((matcher) => matcher !== undefined);

export const allowedRuleSchema = z
  .strictObject({
    ...matchers,
    reason: z.string().trim().min(1).describe('Why the change is expected. Approvers and the report show it.'),
    check: z.string().min(1).optional().describe('Name of the check that proves the change harmless.'),
  })
  .refine(namesSomething, 'An allowed rule needs at least one of type, address, path and action.');

export const blockRuleSchema = z
  .strictObject({
    ...matchers,
    reason: z.string().trim().min(1).optional().describe('Why such a change must not pass.'),
  })
  .refine(
    (rule) => namesSomething(rule) || rule.stacks !== undefined,
    'A block rule needs at least one of type, address, path, action and stacks.',
  );

export const riskRowSchema = z
  .strictObject({
    category: z
      .enum([
        'identity',
        'secrets',
        'network',
        'encryption',
        'public-access',
        'diagnostics',
        'deletion-protection',
        'scope',
        'unrestorable',
      ])
      .describe('What is at stake. `unrestorable` marks types whose contents a new resource does not bring back.'),
    types: z.array(glob).min(1).optional().describe('Resource types or globs. Default: every type.'),
    paths: z.array(glob).min(1).optional().describe('Attribute names or paths, as globs. Default: every attribute.'),
    why: z.string().trim().min(1).optional().describe('Shown to approvers in place of the text of the category.'),
  })
  .refine((row) => row.types !== undefined || row.paths !== undefined, 'A risk row needs types, paths or both.');

export type AllowedRule = z.infer<typeof allowedRuleSchema>;
export type BlockRule = z.infer<typeof blockRuleSchema>;
export type RiskRow = z.infer<typeof riskRowSchema>;
