import { TfwaveError } from './errors.js';

export type Engine = 'terraform' | 'tofu';

const DEFAULT_HOST: Record<Engine, string> = { terraform: 'registry.terraform.io', tofu: 'registry.opentofu.org' };

/** `[host/]namespace/name`, or a bare name, which both engines read as `hashicorp/name`. */
export const PROVIDER_SOURCE = /^(?:(?:[a-z0-9][a-z0-9.-]*(?::\d+)?\/)?[a-z0-9][a-z0-9_-]*\/)?[a-z0-9][a-z0-9_-]*$/;

function partsOf(source: string): { host: string | undefined; path: string } {
  const [name = '', namespace = 'hashicorp', host] = source.trim().toLowerCase().split('/').reverse();
  return { host, path: `${namespace}/${name}` };
}

/** The full source, as the engine writes it in a lockfile. A host that is given is kept. */
export function providerAddress(source: string, engine: Engine): string {
  if (!PROVIDER_SOURCE.test(source.trim().toLowerCase())) {
    throw new TfwaveError(
      'provider-address-invalid',
      `${JSON.stringify(source)} is not a provider address.`,
      'Write it as in required_providers, such as hashicorp/aws.',
    );
  }
  const { host = DEFAULT_HOST[engine], path } = partsOf(source);
  return `${host}/${path}`;
}

/** `namespace/name` for a provider on either default registry, else `host/namespace/name`. */
export function shortProviderAddress(source: string): string {
  const { host, path } = partsOf(source);
  return host === undefined || Object.values(DEFAULT_HOST).includes(host) ? path : `${host}/${path}`;
}

/** The two default registries count as one, because OpenTofu takes over Terraform's lockfiles and states. */
export const sameProvider = (a: string, b: string): boolean => shortProviderAddress(a) === shortProviderAddress(b);
