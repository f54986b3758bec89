import { TfwaveError } from '../../domain/errors.js';
import { type Engine, providerAddress, sameProvider, shortProviderAddress } from '../../domain/provider-address.js';
import { requireAdmitted } from '../../domain/versions.js';
import { type LockEntry, lockEntry } from '../hcl/lockfile.js';
import { mirrorFlags } from './provider-mirrors.js';
import { hashesFor, install, type PackageSource } from './provider-packages.js';

export interface LockRequest extends Omit<PackageSource, 'source'> {
  engine: Engine;
  provider: string;
  constraint?: string | undefined;
  version?: string | undefined;
  /** Default: those that `current` serves. The worker's own is always added. */
  platforms?: string[] | undefined;
  /** The roots' present entries for the provider. */
  current: LockEntry[];
}

// The likeliest first, since each try can be a download.
const PLATFORMS = [
  'darwin_arm64',
  'linux_amd64',
  'darwin_amd64',
  'linux_arm64',
  'windows_amd64',
  'windows_arm64',
  'windows_386',
  'linux_386',
  'linux_arm',
  'linux_s390x',
  'linux_ppc64le',
  'freebsd_amd64',
  'freebsd_arm64',
  'freebsd_386',
  'freebsd_arm',
  'openbsd_amd64',
  'openbsd_386',
  'solaris_amd64',
];

const NAME_PLATFORMS =
  'List the platforms that run Terraform in change.platforms, such as [linux_amd64, darwin_arm64].';

const ofScheme = (scheme: 'h1:' | 'zh:', hashes: string[]) => hashes.filter((hash) => hash.startsWith(scheme));

/** A lockfile does not name its platforms, so each old release is hashed again until every `h1:` is accounted for. */
async function platformsServed(request: LockRequest, current: LockEntry[], own: string): Promise<string[]> {
  const releases = new Map<string, { source: string; version: string; unknown: Set<string> }>();
  for (const { source, version, hashes } of current) {
    // A lone hash is this platform's, or else the root's baseline fails on it, which is no silent loss.
    if (hashes.length === 1) continue;
    const release = releases.get(`${source} ${version}`) ?? { source, version, unknown: new Set() };
    for (const hash of ofScheme('h1:', hashes)) release.unknown.add(hash);
    releases.set(`${source} ${version}`, release);
  }
  const served = new Set([own]);
  for (const { source, version, unknown } of releases.values()) {
    const from = { ...request, source };
    const mirrors = await mirrorFlags(source, request.engine, request.env);
    const account = (hashes: string[]) => hashes.filter((hash) => unknown.delete(hash)).length > 0;
    const hashesOf = async (platform: string) => {
      if (platform !== own) return (await hashesFor(from, version, platform, mirrors)).hashes;
      const cached = await hashesFor(from, version, own, [[`-fs-mirror=${request.pluginCache}`]]);
      // The baselines need this release anyway.
      return cached.failure === undefined
        ? cached.hashes
        : ((await install(from, version).catch(notInstalled))?.entry.hashes ?? []);
    };
    for (const platform of new Set([...served, ...PLATFORMS])) {
      if (unknown.size > 0 && account(await hashesOf(platform))) served.add(platform);
    }
    if (unknown.size > 0) {
      throw new TfwaveError(
        'platform-unknown',
        `The lockfiles hold ${unknown.size} hash(es) of ${source} ${version} that match no package in the worker's registry or mirrors, such as ${[...unknown][0]}. The new entry would drop their platforms.`,
        NAME_PLATFORMS,
      );
    }
  }
  return [...served];
}

function notInstalled(error: unknown): undefined {
  if (error instanceof TfwaveError) return undefined;
  throw error;
}

/** A host in the contract holds if a lockfile names it too; otherwise the engine's own registry serves. */
function sourceOf({ provider, engine }: LockRequest, current: LockEntry[]): string {
  const given = providerAddress(provider, engine);
  const locked = current.some(({ source }) => source === given);
  return locked ? given : providerAddress(shortProviderAddress(provider), engine);
}

/** The one exact version of a campaign, with hashes for every platform in use. It has no `constraints` line. */
export async function resolveLockEntry(request: LockRequest): Promise<{ entry: LockEntry; platforms: string[] }> {
  const { constraint = '>= 0', version } = request;
  if (version !== undefined) requireAdmitted(request.constraint, version);
  const current = request.current.filter(({ source }) => sameProvider(source, request.provider));
  const from = { ...request, source: sourceOf(request, current) };
  const mirrors = await mirrorFlags(from.source, request.engine, request.env);
  const { entry, platform: own } = await install(from, version ?? constraint);
  const stated = request.platforms?.length ? request.platforms : undefined;
  const platforms = [...new Set([own, ...(stated ?? (await platformsServed(request, current, own)))])].sort();

  const hashes = new Set(entry.hashes);
  for (const platform of platforms.filter((each) => each !== own)) {
    const found = await hashesFor(from, entry.version, platform, mirrors);
    if (found.failure !== undefined) {
      throw new TfwaveError(
        'platform-unavailable',
        `${from.source} ${entry.version} cannot be had for ${platform}. ${found.failure}`,
        'Add that package to your mirror, or list only the platforms that you still use in change.platforms.',
      );
    }
    for (const hash of found.hashes) hashes.add(hash);
  }

  // A registry's `zh:` hashes let any platform install the provider. A mirror cannot renew them.
  const servesOthers = (each: string[]) => ofScheme('zh:', each).length > platforms.length;
  if (!stated && current.some((old) => servesOthers(old.hashes)) && !servesOthers([...hashes])) {
    throw new TfwaveError(
      'platform-unknown',
      `The lockfiles hold the registry's hashes of ${from.source} for every platform, but the worker's mirror would give hashes for ${platforms.join(', ')} only.`,
      NAME_PLATFORMS,
    );
  }
  return { entry: lockEntry({ source: entry.source, version: entry.version, hashes: [...hashes] }), platforms };
}
