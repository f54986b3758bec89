import { z } from 'zod';
import { isControlledVariable, looksSecret } from './secrets.js';
import { isAbsolute, leavesRepository, line, listOf, normalPath, relativePath, repositoryPath } from './values.js';

const variableName = z.string().regex(/^[A-Za-z_][A-Za-z0-9_-]*$/, 'must be the name of an environment variable');

const envValue = z.union(
  [z.string().max(32_768), z.strictObject({ from_env: variableName }), z.strictObject({ from_file: line })],
  'must be text, { from_env: NAME } or { from_file: PATH }',
);

/** A literal, or a reference that the worker reads. */
export type EnvValue = z.output<typeof envValue>;

const env = z.record(variableName, envValue).superRefine((variables, context) => {
  for (const [name, value] of Object.entries(variables)) {
    const refuse = (message: string, next: string) =>
      context.addIssue({ code: 'custom', path: [name], message, params: { next } });
    if (isControlledVariable(name)) {
      refuse('is set by tfwave itself', 'Remove it. A stack has the keys workspace, var_files and backend_config.');
    } else if (typeof value === 'string' && looksSecret(name, value)) {
      refuse(
        'looks like a secret, and the contract is stored in the campaign history',
        `Let the worker read it: ${name}: { from_env: NAME } or ${name}: { from_file: PATH }.`,
      );
    }
  }
});

const isSetting = (entry: string) => entry.includes('=');

const backendEntry = line
  .superRefine((entry, context) => {
    const [key = '', ...value] = entry.split('=');
    if (!isSetting(entry)) {
      if (isAbsolute(entry)) context.addIssue({ code: 'custom', message: 'must be a path relative to the root' });
    } else if (looksSecret(key.trim(), value.join('='))) {
      context.addIssue({
        code: 'custom',
        message: 'looks like a secret, and the contract is stored in the campaign history',
        params: { next: "Set the backend's own variable under env, as { from_env: NAME } or { from_file: PATH }." },
      });
    }
  })
  .overwrite((entry) => (isSetting(entry) ? entry : normalPath(entry)));

export const stackSchema = z
  .strictObject({
    name: repositoryPath
      .regex(/^[^-*?[\]{}!][^*?[\]{}]*$/, 'must not start with "-" or "!", or hold a wildcard')
      .optional()
      .describe('What waves, checks and commands call the stack. Default: its root.'),
    root: repositoryPath.optional().describe('The directory that Terraform runs in. Default: its name.'),
    workspace: line
      .regex(/^[^-/\\\s][^/\\\s]*$/, 'must be a workspace name')
      .optional()
      .describe('An existing workspace.'),
    var_files: listOf(relativePath).describe('Variable files, relative to the root.'),
    backend_config: listOf(backendEntry).describe('Files relative to the root, or `key=value` without a secret.'),
    env: env
      .default({})
      .describe('Environment variables: text, or `{ from_env: NAME }` or `{ from_file: PATH }`, read on the worker.'),
    depends_on: listOf(repositoryPath).describe('Stacks, by name or glob, that are applied before this one.'),
  })
  .superRefine((stack, context) => {
    const root = stack.root ?? stack.name;
    if (root === undefined) context.addIssue({ code: 'custom', message: 'needs a name or a root' });
    for (const key of ['var_files', 'backend_config'] as const) {
      stack[key].forEach((entry, index) => {
        if ((key === 'var_files' || !isSetting(entry)) && leavesRepository(`${root ?? '.'}/${entry}`)) {
          context.addIssue({ code: 'custom', path: [key, index], message: 'must stay inside the repository' });
        }
      });
    }
  });
