import { byText, scalarText, type Value, withoutIndexes } from '../plan/value.js';
import type { Concern, Reading } from './comparison.js';
import type { Context } from './describe-change.js';
import { type Difference, differences } from './differences.js';
import { isBlank, meansTheSame } from './meaning.js';

export interface Readings {
  dataSources: Reading[];
  rewritten: Reading[];
  concerns: Concern[];
  /** For each address read differently, its new values. They are in clear. */
  newValues: Map<string, Value[]>;
}

const MAX_SHOWN = 20;
const SCOPE = /^(?:account_id|subscription_id|tenant_id|project|project_id|region)$/;
/** Data sources that say who and where the provider is. */
const CALLER = /_(?:caller_identity|client_config|region|partition|subscription)$/;

/** APIs vary the letter case of ids, and providers move between a bare name and its full path. */
function namesTheSame({ before, after }: Difference): boolean {
  const [a = '', b = ''] = [scalarText(before)?.toLowerCase(), scalarText(after)?.toLowerCase()];
  return a === b || a.endsWith(`/${b}`) || b.endsWith(`/${a}`);
}

/** Compares the two prior states. State upgraders run before drift detection, so nothing else shows their work. */
export function compareReadings({ baseline, candidate, display, fingerprint, stateMoved }: Context): Readings {
  const readings: Readings = { dataSources: [], rewritten: [], concerns: [], newValues: new Map() };
  for (const [key, object] of stateMoved ? [] : candidate.prior) {
    const old = baseline.prior.get(key);
    if (!old) continue;
    const { address, type, mode } = object;
    // What the old provider's own refresh changed is moving by itself.
    const refreshed = baseline.refreshed.get(key);
    const moving = new Set(
      refreshed && differences(refreshed.before, refreshed.after).map((d) => withoutIndexes(d.path)),
    );
    const changed = differences(old.values, object.values)
      .filter(({ before, after }) => !isBlank(before) && after !== undefined)
      .filter(({ before, after }) => typeof before !== 'object' || !meansTheSame(before, after))
      .filter(({ path }) => !moving.has(withoutIndexes(path)));
    if (changed.length === 0) continue;

    readings.newValues.set(
      address,
      changed.map(({ after }) => after),
    );
    const values = changed.slice(0, MAX_SHOWN).map((difference) => display.values(key, difference));
    readings[mode === 'data' ? 'dataSources' : 'rewritten'].push({ address, type, values });

    for (const difference of changed.filter((d) => d.path.length === 1 && !isBlank(d.after) && !namesTheSame(d))) {
      const name = withoutIndexes(difference.path);
      const moved =
        mode === 'data'
          ? CALLER.test(type) && (SCOPE.test(name) || (name === 'name' && type === 'aws_region'))
          : SCOPE.test(name);
      if (!moved && (mode === 'data' || name !== 'id')) continue;
      readings.concerns.push({
        kind: moved ? 'provider-mapping' : 'state-rewrite',
        origin: 'upgrade',
        address,
        summary: `${type}: the new provider ${moved ? 'reads another' : 'rewrites the stored'} ${name}`,
        values: display.values(key, difference),
        fingerprint: fingerprint(key, name, difference.before, difference.after),
      });
    }
  }
  for (const list of [readings.dataSources, readings.rewritten]) list.sort((a, b) => byText(a.address, b.address));
  return readings;
}
