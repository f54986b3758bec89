import { posix } from 'node:path';
import { TfwaveError } from '../../domain/errors.js';
import type { FoundRoot } from '../../domain/proposal/findings.js';
import { PROVIDER_SOURCE, shortProviderAddress } from '../../domain/provider-address.js';
import { LOCKFILE } from '../../domain/terraform/files.js';
import { withoutCredentials } from '../../domain/url-credentials.js';
import { exactVersion } from '../../domain/versions.js';
import { readLockfile } from '../hcl/lockfile.js';
import { isLocalSource, pinsOn } from '../hcl/read-module.js';
import { type RootCode, textIn } from './root-code.js';

const short = (source: string) => (PROVIDER_SOURCE.test(source) ? [shortProviderAddress(source)] : []);

/** Undefined if the lockfile is there and not valid. */
export async function lockedIn(tree: string, root: string): Promise<Map<string, string> | undefined> {
  try {
    const entries = await readLockfile(await textIn(tree, posix.join(root, LOCKFILE)));
    return new Map(
      entries.flatMap(({ source, version }) => {
        const exact = exactVersion(version);
        return exact ? short(source).map((provider) => [provider, exact] as const) : [];
      }),
    );
  } catch (error) {
    if (error instanceof TfwaveError) return undefined;
    throw error;
  }
}

type CodeFacts = Pick<
  FoundRoot,
  'remoteExecution' | 'providers' | 'hasUnseenCode' | 'constraints' | 'resourceTypes' | 'modules'
>;

export function factsOfCode({ modules, unit, backend }: RootCode): CodeFacts {
  const distinct = (items: string[]) => [...new Set(items)].sort();
  const remote = modules.flatMap(({ calls }) =>
    calls.map(({ source }) => source).filter((each) => !isLocalSource(each)),
  );
  if (unit?.source && 'remote' in unit.source) remote.push(unit.source.remote);
  const providers = distinct(
    [...modules.flatMap((module) => module.providers), ...(unit?.generatedProviders ?? [])].flatMap(short),
  );
  const pins = (provider: string) => [
    ...pinsOn(modules, provider).filter(({ overridden }) => !overridden),
    ...(unit?.generatedPins(provider) ?? []),
  ];
  return {
    remoteExecution: backend?.type === 'cloud' || backend?.type === 'remote',
    providers,
    hasUnseenCode: remote.length > 0,
    constraints: new Map(providers.map((provider) => [provider, pins(provider).map(({ text }) => text)])),
    resourceTypes: distinct(modules.flatMap(({ files }) => files.flatMap(({ facts }) => facts.resourceTypes))),
    modules: distinct([
      ...modules.slice(unit?.source && 'local' in unit.source ? 0 : 1).map(({ directory }) => directory),
      ...remote.map((source) => withoutCredentials(source).replace(/\?.*/s, '')),
    ]),
  };
}
