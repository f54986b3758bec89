import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import type { LimitFunction } from 'p-limit';
import type { Ref } from '../domain/campaign/state.js';

export interface HostSettings {
  home: string;
  parallel: number;
  env: NodeJS.ProcessEnv;
  /** When it is not `required`, the file applies from the moment it exists. */
  allowedSigners: { path: string; required: boolean };
  repositories?: string[] | undefined;
  client: Client;
}

/** The machine that activities run on. */
export interface Host extends HostSettings {
  /** Read-only Terraform work queues here, so that all campaigns together fit the cores. */
  slot: LimitFunction;
}

export interface CampaignRef {
  id: string;
  frozen: Ref;
}

export interface StackRef {
  campaign: CampaignRef;
  stack: string;
}

/** Working copies and checkouts: all of it can be made again. */
export const workFolder = (home: string, id: string): string => join(home, 'work', id);

export const pluginCache = (home: string): string => join(home, 'plugin-cache');
