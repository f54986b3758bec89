import { changesAndOutputs } from '../plan/plan.js';
import { byText, UNKNOWN, withoutIndexes } from '../plan/value.js';
import { actionValues, type Context, valuesOf } from './describe-change.js';
import { plannedDifferences } from './differences.js';
import { timeless } from './fingerprint.js';

/** What the candidate would apply, and nothing about the baseline or about how the plan happens to print it. */
export function digestLines(context: Context): string[] {
  const { candidate, display, fingerprint } = context;
  const lines = new Set<string>();
  const planned = [...changesAndOutputs(candidate)].filter(([, { action }]) => action !== 'no-op');
  for (const [key, change] of planned.sort(([a], [b]) => byText(a, b))) {
    const line = (name: string, print: string) =>
      lines.add([display.address(key), change.action, name, print].join('\t'));
    const opaque = change.action === 'unrecognised' || change.action === 'read';
    line('', fingerprint(key, actionValues(change), opaque ? timeless(change.after, candidate) : undefined));
    for (const difference of plannedDifferences(candidate, change)) {
      if (difference.recomputed) continue;
      // Only the top-level name is in clear, as deeper keys may be secret. An unknown counts at that level too.
      const name = withoutIndexes(difference.path.slice(0, 1));
      line(name, fingerprint(key, difference.after === UNKNOWN ? name : valuesOf(key, difference, context)));
    }
  }
  for (const [name, content] of [...candidate.invocations, ...candidate.unrecognised]) {
    lines.add([display.address(name), 'invoke', '', fingerprint(name, content)].join('\t'));
  }
  return [...lines].sort();
}
