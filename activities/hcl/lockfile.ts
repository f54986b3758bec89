export interface LockEntry {
  source: string;
  version: string;
  constraints?: string;
  hashes: string[];
  text: string;
}
export declare function readLockfile(text: string, fileName?: string): Promise<LockEntry[]>;
export declare function withLockEntry(lockText: string, entry: LockEntry): Promise<string>;
export declare function movedProviders(before: LockEntry[], after: LockEntry[], target: string): string[];
export declare function entryForRoot(entry: LockEntry, constraints: string[]): LockEntry;
