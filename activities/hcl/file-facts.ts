import { LRUCache } from 'lru-cache';
import { sha256 } from '../../domain/hashes.js';
import { parseHcl } from './parse-hcl.js';
import { parseJson } from './parse-json.js';
import { type Item, literalOf, select } from './syntax.js';

export interface Backend {
  type: string;
  settings: Record<string, string>;
}

/** What tfwave needs to know of one configuration file. */
export interface FileFacts {
  /** Entries of `required_providers`. */
  required: { name: string; source: string | undefined; version: Item | undefined }[];
  providerBlocks: { name: string; alias: string | undefined; version: Item | undefined }[];
  requiredVersions: Item[];
  /** Local provider names that resources use. */
  implied: string[];
  resourceTypes: string[];
  calls: { name: string; source: string | undefined; version: string | undefined; line: number }[];
  backend: Backend | undefined;
  climbing: string[];
  errorLine: number | undefined;
}

const settingsOf = ({ children }: Item): Record<string, string> =>
  Object.fromEntries(children.flatMap(({ key, literal }) => (literal === undefined ? [] : [[key, literal]])));

async function readFacts(text: string, json: boolean): Promise<FileFacts> {
  const { items, climbing, errorLine } = json ? parseJson(text) : await parseHcl(text);
  const [backend] = [...select(items, 'terraform', 'cloud'), ...select(items, 'terraform', 'backend', '*')];
  const types = ['resource', 'data', 'ephemeral', 'action'].flatMap((kind) => select(items, kind, '*'));
  const implied = [...types, ...select(items, 'check', '*', 'data', '*')].flatMap((type) =>
    type.children.map((resource) => {
      const [provider] = select(resource.children, 'provider');
      return (provider ? /[\w-]+/.exec(text.slice(provider.start, provider.end)) : /[^_]+/.exec(type.key))?.[0] ?? '';
    }),
  );
  return {
    required: select(items, 'terraform', 'required_providers', '*').map((entry) => ({
      name: entry.key,
      source: literalOf(entry, 'source'),
      version: entry.literal === undefined ? select(entry.children, 'version')[0] : entry,
    })),
    providerBlocks: select(items, 'provider', '*').map((block) => ({
      name: block.key,
      alias: literalOf(block, 'alias'),
      version: select(block.children, 'version')[0],
    })),
    requiredVersions: select(items, 'terraform', 'required_version'),
    implied: [...new Set(implied)],
    resourceTypes: [...new Set(select(items, 'resource', '*').map(({ key }) => key))],
    calls: select(items, 'module', '*').map((call) => ({
      name: call.key,
      source: literalOf(call, 'source'),
      version: literalOf(call, 'version'),
      line: call.line,
    })),
    backend: backend && { type: backend.key, settings: settingsOf(backend) },
    climbing,
    errorLine,
  };
}

// Keyed by content, so working copies share it and an edit cannot leave it stale.
const cache = new LRUCache<string, FileFacts>({ max: 20_000, maxSize: 64 * 2 ** 20 });

export async function factsOf(name: string, text: string): Promise<FileFacts> {
  const json = name.endsWith('.json');
  const key = `${json}:${sha256(text)}`;
  const known = cache.get(key);
  if (known) return known;
  const facts = await readFacts(text, json);
  cache.set(key, facts, { size: text.length + 1 });
  return facts;
}
