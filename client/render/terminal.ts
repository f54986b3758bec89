import picocolors from 'picocolors';

export { oneLine, printable } from '../../domain/report/printable.js';

export type Colours = ReturnType<typeof picocolors.createColors>;

/** Colour on a terminal or with FORCE_COLOR, and never with NO_COLOR. */
export function wantsColour(stream: { isTTY?: boolean } = process.stdout, env = process.env): boolean {
  if (env.NO_COLOR) return false;
  if (env.FORCE_COLOR) return env.FORCE_COLOR !== '0';
  return stream.isTTY === true && env.TERM !== 'dumb';
}

export const colours = (enabled = wantsColour()): Colours => picocolors.createColors(enabled);
