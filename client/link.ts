import type { Client } from '@temporalio/client';
import { connect, type TemporalConnection } from '../worker/connection.js';
import type { Settings } from '../worker/settings.js';

/** How long a worker has to answer before a request is reported as queued. */
export const WORKER_PATIENCE_MS = 10_000;

/** The connection to Temporal, made when it is first needed. */
export class Link {
  private connection: Promise<TemporalConnection> | undefined;

  constructor(readonly settings: Settings) {}

  async client(): Promise<Client> {
    this.connection ??= connect(this.settings);
    try {
      return (await this.connection).client;
    } catch (error) {
      this.connection = undefined;
      throw error;
    }
  }

  async close(): Promise<void> {
    const connection = await this.connection?.catch(() => undefined);
    this.connection = undefined;
    await connection?.close();
  }
}
