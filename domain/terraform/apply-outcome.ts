import { diagnosticsOf, type StreamEvent } from './output.js';

export interface Exit {
  code: number | null;
  signal: string | null;
}

/**
 * `refused`: Terraform turned the plan down before it began. `failed`: it stopped on an error and recorded all that it
 * did. `unknown`: something may exist that the state does not show.
 */
export type ApplyOutcome = 'applied' | 'refused' | 'failed' | 'unknown';

const REFUSAL =
  /Error acquiring the state lock|Saved plan is stale|Saved plan does not match|Failed to (load|read) .*plan|Inconsistent dependency lock file|Required plugins are not installed/i;
const UNRECORDED =
  /Plugin did not respond|Request cancelled|execution halted|operation canceled|context canceled|Failed to (persist|save|write) state|Interrupt received/i;

const addresses = (events: StreamEvent[], ...types: string[]) =>
  events.flatMap(({ type = '', hook }) => (types.includes(type) && hook?.resource ? [hook.resource.addr] : []));

/** Started and not seen to succeed. A replacement starts twice. */
export function unfinished(events: StreamEvent[]): string[] {
  const open = new Set<string>();
  for (const { type, hook } of events) {
    if (!hook?.resource) continue;
    if (type === 'apply_start') open.add(hook.resource.addr);
    if (type === 'apply_complete') open.delete(hook.resource.addr);
  }
  return [...open];
}

export const started = (events: StreamEvent[]): string[] => [...new Set(addresses(events, 'apply_start'))];

export function outcomeOfApply(exit: Exit | undefined, events: StreamEvent[]): ApplyOutcome {
  const summarised = events.some(({ type, changes }) => type === 'change_summary' && changes?.operation !== 'plan');
  if (exit?.code === 0) return summarised ? 'applied' : 'unknown';
  const errors = diagnosticsOf(events).filter(({ severity }) => severity === 'error');
  if (exit?.code !== 1 || errors.length === 0) return 'unknown';
  if (started(events).length === 0 && errors.some(({ summary }) => REFUSAL.test(summary))) return 'refused';
  const errored = new Set(addresses(events, 'apply_errored'));
  const lostTrack =
    events.some((event) => UNRECORDED.test(event['@message'] ?? '')) ||
    unfinished(events).some((each) => !errored.has(each));
  return lostTrack ? 'unknown' : 'failed';
}
