import { LRUCache } from 'lru-cache';
import { TfwaveError } from '../../domain/errors.js';
import { sameProvider } from '../../domain/provider-address.js';
import { LOCKFILE } from '../../domain/terraform/files.js';
import { mergeConstraints } from '../../domain/versions.js';
import { parseHcl } from './parse-hcl.js';
import { literalOf, select } from './syntax.js';

export interface LockEntry {
  source: string;
  version: string;
  constraints?: string;
  hashes: string[];
  /** The block, with LF line ends and none after the brace. */
  text: string;
}

interface Block {
  entry: LockEntry;
  start: number;
  end: number;
}

const cache = new LRUCache<string, Block[]>({ max: 1000, maxSize: 16 * 2 ** 20 });

async function blocksOf(text: string, fileName: string): Promise<Block[]> {
  const known = cache.get(text);
  if (known) return known;
  const invalid = (line: number, problem: string) =>
    new TfwaveError(
      'lockfile-invalid',
      `${fileName}:${line}: ${problem}.`,
      'Restore the lockfile from git, or resolve its merge conflict, and commit.',
    );
  const { items, errorLine } = await parseHcl(text);
  if (errorLine !== undefined) throw invalid(errorLine, 'this is not valid HCL');
  const seen = new Set<string>();
  const blocks = select(items, 'provider', '*').map((block) => {
    const source = block.key.toLowerCase();
    const version = literalOf(block, 'version');
    const constraints = literalOf(block, 'constraints');
    if (version === undefined) throw invalid(block.line, `${source} has no version`);
    if (seen.has(source)) throw invalid(block.line, `${source} is locked twice`);
    seen.add(source);
    const hashes = select(block.children, 'hashes').flatMap(({ literal }) => literal ?? []);
    const own = text.slice(block.start, block.end).replaceAll('\r\n', '\n');
    const entry = { source, version, ...(constraints !== undefined && { constraints }), hashes, text: own };
    return { entry, start: block.start, end: block.end };
  });
  cache.set(text, blocks, { size: text.length + 1 });
  return blocks;
}

export const readLockfile = async (text: string, fileName = LOCKFILE): Promise<LockEntry[]> =>
  (await blocksOf(text, fileName)).map(({ entry }) => ({ ...entry, hashes: [...entry.hashes] }));

/** An entry laid out as Terraform does it. */
export function lockEntry({ source, version, constraints, hashes }: Omit<LockEntry, 'text'>): LockEntry {
  const sorted = [...new Set(hashes)].sort();
  const text = [
    `provider "${source}" {`,
    ...(constraints
      ? [`  version     = "${version}"`, `  constraints = "${constraints}"`]
      : [`  version = "${version}"`]),
    ...(sorted.length > 0 ? ['  hashes = [', ...sorted.map((hash) => `    "${hash}",`), '  ]'] : []),
    '}',
  ].join('\n');
  return { source, version, ...(constraints && { constraints }), hashes: sorted, text };
}

/** The block that Terraform would write for a root with these constraints, as `lockConstraints` gives them. */
export const entryForRoot = (entry: LockEntry, constraints: string[]): LockEntry =>
  lockEntry({ ...entry, constraints: mergeConstraints(constraints) });

/** The entry with this very source, else the one that names the other engine's registry. */
export const findLockEntry = (entries: LockEntry[], source: string): LockEntry | undefined =>
  entries.find((entry) => entry.source === source) ?? entries.find((entry) => sameProvider(entry.source, source));

/** Replaces or inserts one provider's block, and leaves every other byte. */
export async function withLockEntry(lockText: string, entry: LockEntry): Promise<string> {
  const blocks = await blocksOf(lockText, LOCKFILE);
  const eol = lockText.includes('\r\n') ? '\r\n' : '\n';
  const block = entry.text.replaceAll('\n', eol);
  const present = findLockEntry(
    blocks.map((each) => each.entry),
    entry.source,
  );
  const old = blocks.find((each) => each.entry === present);
  if (old) return lockText.slice(0, old.start) + block + lockText.slice(old.end);
  // Terraform orders by host, then namespace, then name.
  const order = (source: string) => source.replaceAll('/', ' ');
  const next = blocks.find((each) => order(each.entry.source) > order(entry.source));
  if (next) return lockText.slice(0, next.start) + block + eol + eol + lockText.slice(next.start);
  const gap = lockText.trim() === '' || lockText.endsWith(eol + eol) ? '' : lockText.endsWith('\n') ? eol : eol + eol;
  return lockText + gap + block + eol;
}

/** The sources of the providers, `target` aside, that came, went, changed version or lost a hash. */
export function movedProviders(before: LockEntry[], after: LockEntry[], ...targets: string[]): string[] {
  const changed = before.filter((old) => {
    const now = findLockEntry(after, old.source);
    if (now?.version !== old.version) return true;
    // The two registries serve different builds of one version, so their hashes cannot be compared.
    return now.source === old.source && old.hashes.some((hash) => !now.hashes.includes(hash));
  });
  const added = after.filter(({ source }) => !findLockEntry(before, source));
  return [...changed, ...added]
    .map(({ source }) => source)
    .filter((source) => !targets.some((target) => sameProvider(source, target)))
    .sort();
}
