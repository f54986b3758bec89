import { DateTime } from 'luxon';
import { z } from 'zod';
import { label, line, oneOrList, sentence, zone } from './values.js';

export const DAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'] as const;

const day = z.preprocess(
  (value) =>
    typeof value === 'string'
      ? value.toLowerCase().replace(/^(mon|tue|wed|thu|fri|sat|sun)(s|nes|rs|ur)?day$/, '$1')
      : value,
  z.enum(DAYS),
);

const timeOfDay = line.regex(/^(([01]?\d|2[0-3]):[0-5]\d|24:00)$/, 'must be a 24-hour time, such as 09:00');

const moment = line
  .overwrite((text) => text.replace(' ', 'T'))
  .refine(
    (text) => /^\d{4}-\d\d-\d\d(T|$)/.test(text) && DateTime.fromISO(text, { zone: 'utc' }).isValid,
    'must be a date such as 2027-12-24, or a date and time such as 2027-12-24T18:00',
  );

const waves = oneOrList(label)
  .refine((names) => names.length > 0, 'must name a wave')
  .optional()
  .describe('The waves that it applies to. Default: all.');

export const windowSchema = z
  .strictObject({
    days: oneOrList(day)
      .refine((days) => days.length > 0, 'must name a day')
      .describe('The days on which it opens.'),
    from: timeOfDay.describe('When it opens, such as `09:00`.'),
    to: timeOfDay.describe('When it closes. A time before `from` is on the next day.'),
    zone: zone.describe('An IANA time zone, such as `Europe/Paris`.'),
    waves,
  })
  .refine(({ from, to }) => from.padStart(5, '0') !== to.padStart(5, '0'), {
    path: ['to'],
    error: 'must differ from "from"; a whole day is 00:00 to 24:00',
  });

export const freezeSchema = z
  .strictObject({
    from: moment.describe('A date, or a date and time such as `2027-12-24T18:00`.'),
    to: moment.describe('When it ends. A date alone includes that whole day.'),
    zone: zone.describe('An IANA time zone.'),
    reason: sentence.describe('Shown while the campaign waits.'),
    waves,
  })
  .refine((freeze) => !(spanOf(freeze).end <= spanOf(freeze).start), { path: ['to'], error: 'must be after "from"' });

/** A freeze in epoch milliseconds, the end excluded. */
export function spanOf({ from, to, zone }: { from: string; to: string; zone: string }): { start: number; end: number } {
  const end = DateTime.fromISO(to, { zone });
  return {
    start: DateTime.fromISO(from, { zone }).toMillis(),
    end: to.includes('T') ? end.toMillis() : end.endOf('day').toMillis() + 1,
  };
}
