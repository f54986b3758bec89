import { child, entriesOf, isMap, type Value } from '../plan/value.js';

/** A `dependency` block, as `terragrunt render --json` prints it. */
export interface Dependency {
  config_path: string;
  enabled?: boolean | null;
  skip?: boolean | null;
  mock_outputs?: Value;
  mock_outputs_merge_with_state?: boolean | null;
  mock_outputs_merge_strategy_with_state?: string | null;
}

export const hasMocks = ({ mock_outputs }: Dependency): boolean => entriesOf(mock_outputs).length > 0;

/** Whether Terragrunt reads the dependency's outputs at all. */
export const isConsulted = ({ enabled, skip }: Dependency): boolean => enabled !== false && !skip;

/** The mock outputs that stand in for real ones. When it merges them in, Terragrunt does not even warn. */
export function mocksInUse(dependency: Dependency, real: Value): string[] {
  const strategy =
    dependency.mock_outputs_merge_strategy_with_state ??
    (dependency.mock_outputs_merge_with_state ? 'shallow' : 'no_merge');
  if (strategy === 'no_merge' && entriesOf(real).length > 0) return [];
  const missing = (mocks: Value, values: Value): string[] =>
    entriesOf(mocks).flatMap(([name, mock]) => {
      const value = child(values, name);
      if (value === undefined) return [name];
      return strategy !== 'shallow' && isMap(value) ? missing(mock, value).map((inner) => `${name}.${inner}`) : [];
    });
  return missing(dependency.mock_outputs, real);
}
