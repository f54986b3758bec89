import type { Engine } from '../../domain/provider-address.js';

export interface ProviderInRoot {
  tree: string;
  root: string;
  engine: Engine;
  provider: string;
}
export interface Move extends ProviderInRoot {
  version: string;
  constraint: string;
  otherRoots?: string[];
}
export declare function moveConstraints(move: Move): Promise<Map<string, string>>;
export declare function rootConstraint(target: ProviderInRoot): Promise<string | undefined>;
/** For `entryForRoot`. Call it on the tree after the edits are written; downloaded modules count once `init` or `get` has run. */
export declare function lockConstraints(target: ProviderInRoot): Promise<string[]>;
