import type { Engine } from '../../domain/provider-address.js';
import type { LockEntry } from '../hcl/lockfile.js';

export interface LockRequest {
  binary: string;
  engine: Engine;
  env: Record<string, string | undefined>;
  scratch: string;
  pluginCache: string;
  provider: string;
  constraint?: string | undefined;
  version?: string | undefined;
  platforms?: string[] | undefined;
  current: LockEntry[];
}
export declare function resolveLockEntry(request: LockRequest): Promise<{ entry: LockEntry; platforms: string[] }>;
