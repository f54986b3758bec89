import { Client, Connection } from '@temporalio/client';
import { messageOf, TfwaveError } from '../domain/errors.js';
import { dataConverter } from './data-converter.js';
import { holderOf } from './process-lock.js';
import type { Settings } from './settings.js';
import { embeddedTarget, externalTarget, type Target } from './target.js';

export interface TemporalConnection {
  client: Client;
  embedded: boolean;
  address: string;
  close: () => Promise<void>;
}

const CONNECT_TIMEOUT_MS = 3000;

export async function connect(settings: Settings): Promise<TemporalConnection> {
  return connectTo(await findTarget(settings));
}

export async function connectTo({ embedded, namespace, options }: Target): Promise<TemporalConnection> {
  let connection: Connection | undefined;
  try {
    connection = Connection.lazy({
      ...options,
      connectTimeout: CONNECT_TIMEOUT_MS,
      // gRPC waits a second before its first retry, which is most of the embedded server's start.
      channelArgs: embedded
        ? { 'grpc.initial_reconnect_backoff_ms': 25, 'grpc.max_reconnect_backoff_ms': 100, 'grpc.enable_http_proxy': 0 }
        : {},
    });
    await connection.ensureConnected();
  } catch (error) {
    await connection?.close();
    const cause = error instanceof Error && error.cause ? error.cause : error;
    throw new TfwaveError(
      'temporal-unreachable',
      `Cannot reach Temporal at ${options.address}: ${messageOf(cause)}`,
      embedded
        ? 'Restart the embedded server: `tfwave down`, then `tfwave up --detach`.'
        : 'Check TEMPORAL_ADDRESS or the Temporal profile, and its credentials. With neither, tfwave uses its embedded server.',
      { cause },
    );
  }
  const client = new Client({ connection, namespace, dataConverter });
  return { client, embedded, address: options.address, close: connection.close.bind(connection) };
}

/** The embedded server's port counts only while its lock is held: later, another home's server may listen there. */
export async function findTarget(settings: Settings): Promise<Target> {
  const external = externalTarget(settings);
  if (external) return external;
  const { home } = settings;
  const port = (await holderOf(home, 'server'))?.port ?? (await holderOf(home, 'up'))?.port;
  if (port) return embeddedTarget(port);
  throw new TfwaveError('not-running', `The embedded server of ${home} is not running.`, 'tfwave up --detach');
}
