import { describe, expect, test } from '@jest/globals';
import { outcomeOfApply, started, unfinished } from '../../domain/terraform/apply-outcome.js';
import { readStream } from '../../domain/terraform/output.js';
import { captured, ENGINES } from './captured.js';

const exited = (code: number) => ({ code, signal: null });
const [FIRST, SECOND] = ['terraform_data.first', 'terraform_data.second'];

describe.each(ENGINES)('%s', (engine) => {
  test.each([
    ['applied', exited(0), 'applied', [FIRST, SECOND], []],
    ['applied', undefined, 'unknown', [FIRST, SECOND], []],
    ['stale', exited(1), 'refused', [], []],
    ['locked', exited(1), 'refused', [], []],
    ['failed', exited(1), 'failed', [FIRST, SECOND], [SECOND]],
    ['failed', exited(2), 'unknown', [FIRST, SECOND], [SECOND]],
    ['interrupted', exited(1), 'unknown', [FIRST, SECOND], [SECOND]],
    ['killed', { code: null, signal: 'SIGKILL' }, 'unknown', [FIRST, SECOND], [SECOND]],
    ['killed', exited(137), 'unknown', [FIRST, SECOND], [SECOND]],
  ])('%s, ending with %j, is %s', (name, exit, outcome, begun, inFlight) => {
    const events = readStream(captured(engine, name));
    expect([outcomeOfApply(exit, events), started(events), unfinished(events)]).toEqual([outcome, begun, inFlight]);
  });

  test.each(['failed', 'interrupted', 'killed'])(
    'wherever the log of a %s apply is cut, it is neither applied nor refused',
    (name) => {
      const log = captured(engine, name);
      const cuts = Array.from({ length: Math.ceil(log.length / 20) }, (_, index) =>
        readStream(log.slice(0, index * 20)),
      );
      const outcomes = cuts.flatMap((events) => [0, 1].map((code) => outcomeOfApply(exited(code), events)));
      expect(outcomes.filter((outcome) => outcome === 'applied' || outcome === 'refused')).toEqual([]);
    },
  );
});
