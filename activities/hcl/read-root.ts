import type { Engine } from '../../domain/provider-address.js';

export interface RootConfig {
  modules: string[];
  remoteModules: { name: string; source: string; version?: string; file: string; line: number }[];
  backend: { type: string; settings: Record<string, string> } | undefined;
  reach: string[];
  usesProvider(address: string): boolean;
  /** Every constraint on the provider in the root and its local modules. */
  constraintsOn(address: string): { text: string; file: string; line: number; shared: boolean }[];
}
export declare function readRoot(tree: string, root: string, engine: Engine): Promise<RootConfig>;
