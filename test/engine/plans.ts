import { diffPlans } from '../../client/diff.js';
import { comparePlans } from '../../domain/attribution/compare-plans.js';
import { blockAddress } from '../../domain/plan/configuration.js';
import { readPlan } from '../../domain/plan/read-plan.js';

/** Stands for an unknown value in `after`. */
export const LATER = '<unknown>';

const mapValues = (value, each) =>
  Array.isArray(value) ? value.map(each) : Object.fromEntries(Object.entries(value).map(([k, v]) => [k, each(v)]));
const isNested = (value) => typeof value === 'object' && value !== null;
const known = (value) => (value === LATER ? undefined : isNested(value) ? mapValues(value, known) : value);
const unknown = (value) => (isNested(value) ? mapValues(value, unknown) : value === LATER);

/**
 * Plan JSON as Terraform writes it, from `{address, before, after}`. `after` holds only what differs, `set` is the
 * configuration, and `entry` and `change` add to the entry of resource_changes.
 */
export function planText(resources, more = {}) {
  const parts = resources.map(({ address, before = null, after, actions, marks = {}, forces, set = {}, ...rest }) => {
    const type = address.replace(/^(module\.[^.]+\.)*(data\.)?/, '').split('.')[0];
    const mode = address.startsWith('data.') ? 'data' : 'managed';
    const planned = after === null ? null : { ...before, ...after };
    const usual = forces
      ? ['delete', 'create']
      : [after === null ? 'delete' : !before ? 'create' : after ? 'update' : 'no-op'];
    const common = { address, mode, type, provider_name: `registry.terraform.io/hashicorp/${type.split('_')[0]}` };
    const stored = (values) => ({ ...common, schema_version: rest.schema ?? 0, values, sensitive_values: marks });
    const change = {
      actions: actions ?? usual,
      before,
      after: known(planned),
      after_unknown: unknown(planned ?? {}),
      before_sensitive: marks,
      after_sensitive: marks,
      replace_paths: forces,
      ...rest.change,
    };
    return {
      change: mode === 'managed' && { ...common, ...rest.entry, change },
      prior: before && { ...stored(before), deposed_key: rest.entry?.deposed },
      planned: planned && stored(known(planned)),
      block: { address: blockAddress(address), expressions: set, provider_config_key: rest.provider ?? 'main' },
    };
  });
  const all = (part) => parts.map((each) => each[part]).filter(Boolean);
  return JSON.stringify({
    format_version: '1.2',
    terraform_version: '1.15.5',
    planned_values: { root_module: { resources: all('planned') } },
    resource_changes: all('change'),
    prior_state: { values: { root_module: { resources: all('prior') } } },
    ...more,
    configuration: { root_module: { resources: all('block'), ...more.rootModule }, provider_config: more.providers },
    providers: undefined,
    rootModule: undefined,
  });
}

export const planOf = (resources, more?) => readPlan(planText(resources, more), 'plan');

/** One object that the baseline leaves alone, unless `old` says otherwise. */
export const diffOne = (resource, old = {}, rules?) =>
  diffPlans(planOf([{ address: resource.address, before: resource.before, ...old }]), planOf([resource]), rules);

export function stackOf(name, resources, more = {}) {
  const baseline = planOf(resources.map(({ address, before, old }) => ({ address, before, ...old })));
  const comparison = comparePlans({ baseline, candidate: planOf(resources), key: 'key' });
  return { name, wave: 'production', canary: false, returnPath: 'open', comparison, ...more };
}
