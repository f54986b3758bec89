import { DateTime } from 'luxon';
import { DAYS, spanOf } from './contract/calendar-schema.js';
import type { Contract } from './contract/schema.js';

type Window = Contract['windows'][number];

/** The first moment from `ms` on at which the window is open. */
function openFrom(window: Window, ms: number): number {
  const today = DateTime.fromMillis(ms, { zone: window.zone }).startOf('day');
  const at = (day: DateTime, time: string) => {
    const [hour = 0, minute = 0] = time.split(':').map(Number);
    return (hour === 24 ? day.plus({ days: 1 }).startOf('day') : day.set({ hour, minute })).toMillis();
  };
  const overnight = window.to.padStart(5, '0') < window.from.padStart(5, '0');
  // From yesterday, whose window may still be open, for two weeks: a clock change can swallow one opening.
  for (let days = -1; days <= 15; days++) {
    const day = today.plus({ days });
    if (!window.days.some((name) => name === DAYS[day.weekday - 1])) continue;
    const opens = Math.max(ms, at(day, window.from));
    if (opens < at(overnight ? day.plus({ days: 1 }) : day, window.to)) return opens;
  }
  throw new RangeError('A change window never opens.');
}

/** When `wave` may next start an apply, and what holds it now. Undefined means that it is open. */
export function nextOpening(
  calendar: Pick<Contract, 'windows' | 'freezes'>,
  wave: string,
  nowMs: number,
): { at: number; reason: string } | undefined {
  const applies = ({ waves }: { waves?: string[] | undefined }) => waves?.includes(wave) ?? true;
  const windows = calendar.windows.filter(applies);
  const freezes = calendar.freezes.filter(applies).map((freeze) => ({ ...spanOf(freeze), reason: freeze.reason }));
  let at = nowMs;
  let reason: string | undefined;
  for (;;) {
    const freeze = freezes.find(({ start, end }) => start <= at && at < end);
    const next = freeze?.end ?? (windows.length === 0 ? at : Math.min(...windows.map((each) => openFrom(each, at))));
    if (next === at) return reason === undefined ? undefined : { at, reason };
    reason ??= freeze
      ? `change freeze: ${freeze.reason}`
      : `outside the change window (${windows.map((w) => `${w.days.join(', ')} ${w.from}-${w.to} ${w.zone}`).join('; ')})`;
    at = next;
  }
}
