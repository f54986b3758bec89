import type { Plan, StateObject } from '../plan/plan.js';
import { byText, child, equal, isExactNumber, isMap, scalarText, UNKNOWN, type Value } from '../plan/value.js';
import type { LockOut } from './comparison.js';

type Evidence = Pick<LockOut, 'reason' | 'detail'>;

/** Terraform 1.12 and 1.13 fail on a stored identity that the provider has no schema for. */
const refusesUnknownIdentity = ({ cliVersion, changes }: Plan): boolean =>
  /^1\.1[23]\./.test(cliVersion) &&
  // OpenTofu has the same version numbers, and only its registry tells it apart.
  ![...changes.values()].some(({ provider }) => provider.startsWith('registry.opentofu.org/'));

function typeOf(value: Value): string {
  if (Array.isArray(value)) return 'list';
  if (isMap(value)) return 'object';
  return isExactNumber(value) ? 'number' : typeof value;
}

/** Whether a value can be decoded as the type of an old one. Terraform converts between strings and other scalars. */
function decodesAs(old: Value, value: Value): boolean {
  const [type, text] = [typeOf(old), scalarText(value)];
  if (type === typeOf(value)) return true;
  if (text === undefined) return false;
  if (type === 'number') return text.trim() !== '' && !Number.isNaN(Number(text));
  return type === 'string' || (type === 'boolean' && ['true', 'false', '1', '0'].includes(text));
}

function undecodable(old: Value, value: Value): string | undefined {
  if (old === value || old === null || old === undefined || old === UNKNOWN) return undefined;
  if (value === null || value === undefined || value === UNKNOWN) return undefined;
  if (!decodesAs(old, value)) return `from ${typeOf(old)} to ${typeOf(value)}`;
  const steps = Array.isArray(value) ? value.keys() : isMap(value) ? Object.keys(value) : [];
  for (const step of steps) {
    const found = undecodable(child(old, step), child(value, step));
    if (found) return found;
  }
  return undefined;
}

function typeChange(old: Value, values: Value): Evidence | undefined {
  if (!isMap(old) || !isMap(values)) return undefined;
  for (const name in values) {
    const change = !equal(old[name], values[name]) && undecodable(child(old, name), values[name]);
    if (change) return { reason: 'type-change', detail: `${name} changes type ${change}` };
  }
  return undefined;
}

function versionRise(old: StateObject, object: StateObject, strictCli: string | undefined): Evidence | undefined {
  if (object.schemaVersion > old.schemaVersion) {
    return { reason: 'schema-version', detail: `schema version ${old.schemaVersion} → ${object.schemaVersion}` };
  }
  if (object.identityVersion === undefined) return undefined;
  if (object.identityVersion > (old.identityVersion ?? 0)) {
    const detail = `identity version ${old.identityVersion ?? 'none'} → ${object.identityVersion}`;
    return { reason: 'identity-version', detail };
  }
  if (old.identityVersion !== undefined || strictCli === undefined) return undefined;
  return { reason: 'identity-added', detail: `gains an identity, which Terraform ${strictCli} cannot drop again` };
}

/** What two plans prove about the old provider's ability to read the new state. No evidence is no proof that it can. */
export function lockOutsOf(baseline: Plan, candidate: Plan): LockOut[] {
  const oldByType = new Map<string, StateObject>();
  for (const object of [...baseline.prior.values(), ...baseline.planned.values()]) {
    const known = oldByType.get(object.type);
    if (object.mode === 'managed' && known?.identityVersion === undefined) oldByType.set(object.type, object);
  }

  const strictCli = refusesUnknownIdentity(candidate) ? candidate.cliVersion : undefined;
  const lockOuts = new Map<string, LockOut>();
  for (const objects of [candidate.prior, candidate.planned]) {
    for (const [key, object] of objects) {
      const planned = objects === candidate.planned;
      const old = oldByType.get(object.type);
      // terraform_data is built in, and its values have no fixed type.
      if (object.mode !== 'managed' || object.type === 'terraform_data' || !old || lockOuts.has(key)) continue;
      const action = candidate.changes.get(key)?.action;
      if (planned && action !== 'create' && action !== 'replace') continue;
      const evidence =
        versionRise(old, object, strictCli) ??
        typeChange(((planned && baseline.planned.get(key)) || baseline.prior.get(key))?.values, object.values);
      if (evidence) lockOuts.set(key, { address: object.address, type: object.type, planned, ...evidence });
    }
  }
  return [...lockOuts.values()].sort((a, b) => byText(a.address, b.address));
}
