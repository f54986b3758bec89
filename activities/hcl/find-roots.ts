import type { Engine } from '../../domain/provider-address.js';

export declare function findRoots(tree: string, files: string[], engine: Engine): Promise<string[]>;
