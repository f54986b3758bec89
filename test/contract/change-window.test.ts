import { expect, test } from '@jest/globals';
import { nextOpening } from '../../domain/change-window.js';
import { durationMs } from '../../domain/duration.js';

const zone = 'Europe/Paris';
const office = { days: ['mon', 'fri'], from: '9:00', to: '17:00', zone };
const night = { days: ['sat'], from: '22:00', to: '04:00', zone };
const freeze = { from: '2027-01-04', to: '2027-01-08', zone, reason: 'stocktaking' };

test.each([
  ['no calendar', [], [], '2027-01-04T00:00Z', undefined],
  ['at the opening', [office], [], '2027-01-04T08:00Z', undefined],
  ['at the closing', [office], [], '2027-01-04T16:00Z', '2027-01-08T08:00Z'],
  ['over the clock change', [office], [], '2027-03-26T17:00Z', '2027-03-29T07:00Z'],
  ['after midnight', [night], [], '2027-01-03T02:59Z', undefined],
  ['on the short night', [night], [], '2027-03-28T02:00Z', '2027-04-03T20:00Z'],
  ['up to 24:00', [{ ...office, to: '24:00' }], [], '2027-01-04T22:59Z', undefined],
  ['the earliest of two', [office, night], [], '2027-01-02T12:00Z', '2027-01-02T21:00Z'],
  [
    "another wave's",
    [{ ...office, waves: ['canary'] }],
    [{ ...freeze, waves: ['canary'] }],
    '2027-01-05T00:00Z',
    undefined,
  ],
  ['on the last day of a freeze', [], [freeze], '2027-01-08T12:00Z', '2027-01-08T23:00Z'],
  ['a freeze over the next windows', [office], [freeze], '2027-01-03T12:00Z', '2027-01-11T08:00Z'],
  [
    'overlapping freezes',
    [],
    [freeze, { ...freeze, to: '2027-01-09T10:00' }],
    '2027-01-05T00:00Z',
    '2027-01-09T09:00Z',
  ],
])('%s', (_, windows, freezes, now, opens) => {
  expect(nextOpening({ windows, freezes }, 'production', Date.parse(now))?.at).toBe(opens && Date.parse(opens));
});

test('says what holds the wave now', () => {
  const reason = (now) => nextOpening({ windows: [office], freezes: [freeze] }, 'canary', Date.parse(now))?.reason;
  expect(reason('2027-01-04T12:00Z')).toBe('change freeze: stocktaking');
  expect(reason('2027-01-12T12:00Z')).toBe('outside the change window (mon, fri 9:00-17:00 Europe/Paris)');
});

test('durations', () => {
  expect(['250ms', '1.5s', '1h30m', '2d'].map(durationMs)).toEqual([250, 1500, 5_400_000, 172_800_000]);
  expect(() => durationMs('30')).toThrow('not a duration');
});
