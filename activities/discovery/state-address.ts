import { posix } from 'node:path';
import { grouped } from '../../domain/proposal/grouped.js';
import { type Stage, stageOf, wordsIn } from '../../domain/proposal/stages.js';
import { matchesGlob } from '../../domain/risk/glob.js';
import { isKnown, UNKNOWN } from '../hcl/evaluate.js';
import type { Backend } from '../hcl/file-facts.js';

/** Where a state is kept. Either part may hold `UNKNOWN`. */
export interface StateAddress {
  type: string;
  store: string;
  key: string;
}

/** Follows each backend's own naming of workspaces, since a reader may spell the full key out. */
export function addressOf({ type, settings }: Backend, root: string, workspace = 'default'): StateAddress | undefined {
  const setting = (name: string, fallback = UNKNOWN) => settings[name] ?? fallback;
  const named = workspace !== 'default';
  const at = (store: string, ...key: string[]) => ({ type, store, key: posix.join('/', ...key) });
  switch (type) {
    case 'local': {
      const path = named
        ? `${setting('workspace_dir', 'terraform.tfstate.d')}/${workspace}/terraform.tfstate`
        : setting('path', 'terraform.tfstate');
      // The prefix keeps a path above the repository apart from one inside it.
      return at('', posix.isAbsolute(path) || path.startsWith(UNKNOWN) ? '' : `${'./_/'.repeat(8)}${root}`, path);
    }
    case 's3':
      return at(
        setting('bucket'),
        named ? `${setting('workspace_key_prefix', 'env:')}/${workspace}` : '',
        setting('key'),
      );
    case 'gcs':
      return at(setting('bucket'), setting('prefix', ''), `${workspace}.tfstate`);
    case 'azurerm':
      return at(
        `${setting('storage_account_name')}/${setting('container_name')}`,
        setting('key') + (named ? `env:${workspace}` : ''),
      );
    case 'pg':
      return at(setting('conn_str'), setting('schema_name', 'terraform_remote_state'), workspace);
    case 'consul':
      return at(setting('address'), setting('path') + (named ? `-env:${workspace}` : ''));
    case 'http':
      return at('', setting('address'));
    default:
      return undefined;
  }
}

interface Owner {
  name: string;
  address: StateAddress;
}

const fits = (a: string, b: string) =>
  matchesGlob(a.replaceAll(UNKNOWN, '*'), b) || matchesGlob(b.replaceAll(UNKNOWN, '*'), a);

/** Beyond this many owners that fit a partly known address, their names are no evidence. */
const MOST_RIVALS = 200;

/** Finds the stack that keeps a state. Where the address is partly unknown, the reader's name has to single one out. */
export function ownerFinder(all: Owner[]): (reader: string, address: StateAddress) => string | undefined {
  const owners = all.filter(({ address }) => isKnown(address.key));
  const whole = ({ type, store, key }: StateAddress) => JSON.stringify([type, store, key]);
  const segmentsOf = ({ type, key }: StateAddress) =>
    key
      .split('/')
      .filter(isKnown)
      .map((part) => `${type} ${part}`);
  const exact = grouped(owners, ({ address }) => (isKnown(address.store) ? [whole(address)] : []));
  const bySegment = grouped(owners, ({ address }) => segmentsOf(address));
  const fitting = new Map<string, Owner[]>();

  function candidates(address: StateAddress): Owner[] {
    if (!/\w/.test(address.key.replace(/terraform|default|tfstate|env:/g, '')) && !isKnown(address.key + address.store))
      return [];
    const [fewest = []] = segmentsOf(address)
      .map((segment) => bySegment.get(segment) ?? [])
      .sort((a, b) => a.length - b.length);
    return fewest.filter((owner) => fits(address.key, owner.address.key) && fits(address.store, owner.address.store));
  }

  return (reader, address) => {
    const id = whole(address);
    const found = exact.get(id) ?? fitting.get(id) ?? candidates(address);
    fitting.set(id, found);
    if (found.length > MOST_RIVALS) return undefined;
    if (found.length === 1 && exact.has(id)) return found[0]?.name;
    const [stage, words] = [stageOf(reader), new Set(wordsIn(reader))];
    const mayRead = (other: Stage) => other === stage || (found.length === 1 && [stage, other].includes('unstated'));
    const [best, next] = found
      .filter(({ name }) => name !== reader && mayRead(stageOf(name)))
      .map(({ name }) => ({ name, alike: wordsIn(name).filter((word) => words.has(word)).length }))
      .sort((a, b) => b.alike - a.alike);
    return best?.alike === next?.alike ? undefined : best?.name;
  };
}
