import pino, { type Logger } from 'pino';
import { TfwaveError } from '../domain/errors.js';
import type { Settings } from './settings.js';

/** JSON lines on stderr, which leaves stdout to the command. */
export function createLog({ env }: Settings): Logger {
  const level = env.TFWAVE_LOG_LEVEL?.toLowerCase() || 'info';
  if (!Object.hasOwn(pino.levels.values, level)) {
    const next = `Use one of ${Object.keys(pino.levels.values).join(', ')}.`;
    throw new TfwaveError('bad-setting', `TFWAVE_LOG_LEVEL is ${JSON.stringify(level)}.`, next);
  }
  // A full disk or a closed terminal must not stop the worker, nor fill its memory with unwritten lines.
  const stream = pino.destination({ dest: 2, sync: true, maxLength: 2 ** 20 }).on('error', () => {});
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino({ level, base: undefined, timestamp: pino.stdTimeFunctions.isoTime, formatters }, stream);
}
