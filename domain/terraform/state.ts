import { canonicalJson, sha256 } from '../hashes.js';

export interface StateMark {
  lineage: string;
  serial: number;
  /** Terraform compares only serials, and would overwrite other content that has the same one. */
  content: string;
}

interface StateFile {
  lineage?: string;
  serial?: number;
  resources?: { mode: string; instances?: { schema_version?: number; attributes?: object }[] }[];
}

/** Undefined for an absent state, which Terraform prints as nothing or as serial 0 with no lineage. */
export function markOf(text: string): StateMark | undefined {
  if (text.trim() === '') return undefined;
  const { lineage, serial = 0, resources = [] } = JSON.parse(text) as StateFile;
  if (!lineage || (serial === 0 && resources.length === 0)) return undefined;
  // The text is hashed, as parsing would round large numbers. `state pull` prints its own version, not the stored one.
  return { lineage, serial, content: sha256(text.replace(/"terraform_version": *"[^"]*"/, '').trim()) };
}

/** False for one that a kill or a full disk cut short. */
export function isWholeState(text: string): boolean {
  try {
    return markOf(text) !== undefined;
  } catch {
    return false;
  }
}

export const sameState = (a: StateMark | undefined, b: StateMark | undefined): boolean =>
  a !== undefined && a.content === b?.content;

/** All that a provider must make sense of to read the state. Data sources are read afresh, so only their shape counts. */
export function providerContent(text: string): string {
  const { resources = [] } = JSON.parse(text) as StateFile;
  const content = resources.map((resource) =>
    resource.mode === 'data'
      ? resource.instances?.map(({ schema_version, attributes = {} }) => [schema_version, Object.keys(attributes)])
      : resource,
  );
  return sha256(canonicalJson(content));
}

/** `state push` takes an older state only under a newer serial. The first "serial" of a state is its own. */
export const withSerial = (text: string, serial: number): string =>
  text.replace(/"serial": *\d+/, `"serial": ${serial}`);

/** OpenTofu leaves only the serial and the lineage readable. */
export const isEncrypted = (text: string): boolean => /^\s*\{[^[]*"encrypted_data":/.test(text);

/** An apply stores the results of its checks, which a plan's own state lacks. An older CLI refuses kinds that it does not know. */
export function withCheckResults(text: string, addresses: string[]): string {
  const check_results = addresses.flatMap((address) => {
    const kind = /^(?:module\.[^.]+\.)*(var|check)\.[^.]+$/.exec(address)?.[1];
    return kind ? [{ object_kind: kind, config_addr: address, status: 'pass', objects: null }] : [];
  });
  return check_results.length === 0 ? text : JSON.stringify({ ...(JSON.parse(text) as object), check_results });
}
