import { blockAddress, configurationOf, isExpression } from '../plan/configuration.js';
import type { Plan } from '../plan/plan.js';
import { canonical, child, entriesOf, isMap, itemsOf, scalarText, textAt, type Value, valueAt } from '../plan/value.js';
import type { Concern } from './comparison.js';
import type { Context } from './describe-change.js';

/** Provider settings that decide which account, place or identity a call reaches. */
const MAPPING =
  /^(?:region|zone|profile|project|billing_project|environment|host|config_context|organization|owner|address|namespace|(?:account|subscription|tenant|client)_id|(?:allowed|forbidden)_account_ids|access_key|impersonate_service_account|assume_role(?:_with_web_identity)?\.role_arn)$/;

const providerConfigs = (plan: Plan): Value => child(plan.configuration, 'provider_config');

export function providerName(plan: Plan, key: string): string {
  const config = child(providerConfigs(plan), key);
  const name = textAt(config, 'name') ?? key.slice(key.lastIndexOf(':') + 1);
  const alias = textAt(config, 'alias');
  return alias ? `${name}.${alias}` : name;
}

/** The value of an expression where the plan tells it, and otherwise what it refers to. */
function resolve(plan: Plan, expression: Value): Value {
  const references = itemsOf(child(expression, 'references')).map((reference) => scalarText(reference) ?? '');
  const variable = (name: string) =>
    name.startsWith('var.') ? valueAt(plan.variables, [name.slice(4), 'value']) : undefined;
  const values = references.map((name) => variable(name) ?? name);
  return child(expression, 'constant_value') ?? (values.length > 1 ? values : values[0]);
}

/** Blocks are lists in one schema and objects in another, so settings are named without indexes. */
function settingsOf(plan: Plan, node: Value, name = '', settings = new Map<string, Value[]>()): Map<string, Value[]> {
  if (name && isExpression(node)) {
    if (MAPPING.test(name)) settings.set(name, [...(settings.get(name) ?? []), resolve(plan, node)]);
  } else if (isMap(node)) {
    for (const [key, inner] of entriesOf(node)) settingsOf(plan, inner, name ? `${name}.${key}` : key, settings);
  } else for (const item of itemsOf(node)) settingsOf(plan, item, name, settings);
  return settings;
}

/** Whether the objects that the old provider manages through a configuration already lie in this scope. */
function alreadyHolds({ prior }: Plan, provider: string, name: string, value: Value): boolean {
  const text = scalarText(value)?.toLowerCase();
  const objects = [...prior.values()].filter(({ type }) => type.startsWith(`${provider}_`));
  const scopes = objects.flatMap(({ values }) => {
    const id = textAt(values, 'id') ?? '';
    const scope = name === 'subscription_id' ? /^\/subscriptions\/([^/]+)/i.exec(id)?.[1] : textAt(values, name);
    return scope ? [scope.toLowerCase()] : [];
  });
  return text !== undefined && scopes.includes(text);
}

/** Resources that the two plans send through different providers, aliases, accounts or regions. */
export function compareProviderMapping({ baseline, candidate, display, fingerprint }: Context): Concern[] {
  const concerns: Concern[] = [];
  const report = (address: string, summary: string, name: string, before: Value, after: Value) =>
    concerns.push({
      kind: 'provider-mapping',
      origin: 'upgrade',
      address,
      summary,
      values: display.values(address, { path: [name], before, after }),
      fingerprint: fingerprint(address, name, before, after),
    });

  const oldBlocks = configurationOf(baseline).resources;
  // The fixes may move a block and give it another provider at once.
  const formerly = new Map<string, string>();
  for (const { address, previousAddress } of candidate.changes.values()) {
    if (previousAddress) formerly.set(blockAddress(address), blockAddress(previousAddress));
  }
  for (const [address, { providerKey }] of configurationOf(candidate).resources) {
    const oldKey = (oldBlocks.get(address) ?? oldBlocks.get(formerly.get(address) ?? ''))?.providerKey;
    if (oldKey === undefined || oldKey === providerKey) continue;
    const names = [providerName(baseline, oldKey), providerName(candidate, providerKey)];
    const settings = (plan: Plan, key: string) => canonical(valueAt(providerConfigs(plan), [key, 'expressions']));
    if (names[0] === names[1] && settings(baseline, oldKey) === settings(candidate, providerKey)) continue;
    report(address, 'A resource moves to another provider configuration', 'provider', oldKey, providerKey);
  }

  // OpenTofu names the same provider under another host.
  const source = (provider: string) => provider.replace(/^registry\.(?:terraform\.io|opentofu\.org)\//, '');
  for (const [key, { address, provider }] of candidate.changes) {
    const old = baseline.changes.get(key)?.provider;
    if (!old || old === provider || source(old) === source(provider)) continue;
    report(address, 'A resource moves to another provider', 'provider', old, provider);
  }

  for (const [key, config] of entriesOf(providerConfigs(candidate))) {
    const oldConfig = child(providerConfigs(baseline), key);
    if (oldConfig === undefined) continue;
    const [oldName, newName] = [providerName(baseline, key), providerName(candidate, key)];
    if (oldName !== newName)
      report(`provider.${key}`, `Provider ${oldName} becomes ${newName}`, 'alias', oldName, newName);
    const old = settingsOf(baseline, child(oldConfig, 'expressions'));
    const settings = settingsOf(candidate, child(config, 'expressions'));
    for (const name of new Set([...old.keys(), ...settings.keys()])) {
      const [before, after] = [old.get(name), settings.get(name)].map((all) => (all?.length === 1 ? all[0] : all));
      if (canonical(before ?? null) === canonical(after ?? null)) continue;
      if (before === undefined && alreadyHolds(baseline, textAt(config, 'name') ?? '', name, after)) continue;
      report(`provider.${key}`, `Provider ${newName}: ${name} changes`, name, before, after);
    }
  }
  return concerns;
}
