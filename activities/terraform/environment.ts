import { readFile } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import type { Stack } from '../../domain/contract/resolve-stacks.js';
import { isControlledVariable, looksSecret } from '../../domain/contract/secrets.js';
import { messageOf, TfwaveError } from '../../domain/errors.js';
import { expandHome } from '../files/user-folders.js';
import { type Host, pluginCache } from '../host.js';

/** The worker's own settings and credentials, and whatever would make Terraform run other code than the lockfile's. */
const WITHHELD = /^(TEMPORAL_|TFWAVE_|TF_REATTACH_PROVIDERS$|TF_PLUGIN_CACHE_|TF_PROVIDER_LOCK|PWD$|NODE_CHANNEL_)/;

const FORGE_TOKEN = /^TFWAVE_GIT(HUB|LAB)_TOKEN$/;

/** Variables that say who Terraform is, where it acts, or what it is given. */
const IDENTIFYING = /^(AWS_|ARM_|AZURE_|GOOGLE_|GCLOUD_|CLOUDSDK_|KUBE|VAULT_|PG|TF_|USER$|HOME$)/;

export function workerEnvironment({ env, home }: Pick<Host, 'env' | 'home'>): NodeJS.ProcessEnv {
  const inherited = Object.entries(env).filter(([name]) => !isControlledVariable(name) && !WITHHELD.test(name));
  return {
    // A provider's start is mostly garbage collection. A user's own setting of either wins over both.
    ...(env.GOGC || env.GOMEMLIMIT ? {} : { GOGC: '800', GOMEMLIMIT: '1500MiB' }),
    ...Object.fromEntries(inherited),
    CHECKPOINT_DISABLE: '1',
    TF_IN_AUTOMATION: '1',
    TF_INPUT: '0',
    TF_PLUGIN_CACHE_DIR: pluginCache(home),
  };
}

export interface StackEnvironment {
  env: NodeJS.ProcessEnv;
  secrets: string[];
  identifying: [string, string | undefined][];
}

/** References are read now, so a renewed credential file counts from the next step on. */
export async function stackEnvironment(host: Host, repository: string, stack: Stack): Promise<StackEnvironment> {
  const env = workerEnvironment(host);
  const secrets: string[] = [];
  for (const [name, value] of Object.entries(stack.env)) {
    const text =
      typeof value === 'string' ? value : await dereference(host, repository, `env.${name} of ${stack.name}`, value);
    if (typeof value !== 'string') secrets.push(text);
    env[name] = text;
  }
  const entries = Object.entries(env);
  return {
    env,
    secrets: [...secrets, ...entries.flatMap(([name, value]) => (value && looksSecret(name, value) ? [value] : []))],
    identifying: entries
      .filter(([name]) => IDENTIFYING.test(name) || Object.hasOwn(stack.env, name))
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  };
}

async function dereference(
  { env }: Host,
  repository: string,
  label: string,
  reference: { from_env: string } | { from_file: string },
): Promise<string> {
  if ('from_env' in reference) {
    if (FORGE_TOKEN.test(reference.from_env)) {
      throw new TfwaveError(
        'env-withheld',
        `${label} asks for ${reference.from_env}, which is only for tfwave's pull requests.`,
        'Give the stack a token of its own, under another name.',
      );
    }
    const value = env[reference.from_env];
    if (value !== undefined) return value;
    throw new TfwaveError(
      'env-missing',
      `${label} needs ${reference.from_env}, which the worker does not have.`,
      'Restart the worker with it set, then resume.',
    );
  }
  const path = expandHome(reference.from_file, env);
  try {
    return (await readFile(isAbsolute(path) ? path : join(repository, path), 'utf8')).trim();
  } catch (error) {
    throw new TfwaveError(
      'env-missing',
      `${label} cannot be read: ${messageOf(error)}.`,
      'Put the file on the worker, then resume.',
    );
  }
}
