import type { Contract, EnvValue } from './schema.js';

export interface Stack {
  name: string;
  root: string;
  wave: string;
  workspace?: string;
  varFiles: string[];
  backendConfig: string[];
  env: Record<string, EnvValue>;
  dependsOn: string[];
  checks: string[];
}
export interface Wave {
  name: string;
  parallel?: number;
  soakMs: number;
  checkEveryMs: number;
}
export interface Estate {
  stacks: Stack[];
  waves: Wave[];
  leftOut: { name: string; root: string }[];
}
export declare function resolveStacks(contract: Contract, roots: string[]): Estate;
