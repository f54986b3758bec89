import type { ConnectionOptions } from '@temporalio/client';
import { loadClientConnectConfig } from '@temporalio/envconfig';
import { messageOf, TfwaveError } from '../domain/errors.js';
import type { Settings } from './settings.js';

/** A Temporal server and how to reach it. */
export interface Target {
  embedded: boolean;
  namespace: string;
  options: Pick<ConnectionOptions, 'tls' | 'metadata'> & { address: string; apiKey?: string };
}

export const embeddedTarget = (port: number): Target => ({
  embedded: true,
  namespace: 'default',
  options: { address: `127.0.0.1:${port}` },
});

/** The server that TEMPORAL_ADDRESS or a Temporal profile names, if any. */
export function externalTarget({ env }: Settings): Target | undefined {
  const { namespace = 'default', connectionOptions } = readProfile(env);
  const { address, tls, apiKey, metadata } = connectionOptions;
  return address ? { embedded: false, namespace, options: { address, tls, apiKey, metadata } } : undefined;
}

function readProfile(env: NodeJS.ProcessEnv) {
  // CI systems and compose files pass an unset variable as an empty one.
  const set = Object.entries(env).filter((entry): entry is [string, string] => Boolean(entry[1]));
  try {
    return loadClientConnectConfig({ overrideEnvVars: Object.fromEntries(set) });
  } catch (cause) {
    // The lines after the first quote the file, which may hold an API key.
    const [summary] = messageOf(cause).split('\n');
    throw new TfwaveError(
      'bad-temporal-config',
      `Cannot read the Temporal connection settings: ${summary}`,
      'Check TEMPORAL_PROFILE, TEMPORAL_CONFIG_FILE and the certificate paths; `temporal config list` shows the profiles.',
    );
  }
}
