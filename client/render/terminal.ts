import picocolors from 'picocolors';

export type Colours = ReturnType<typeof picocolors.createColors>;

/** Colour on a terminal or with FORCE_COLOR, and never with NO_COLOR. */
export function wantsColour(stream: { isTTY?: boolean } = process.stdout, env = process.env): boolean {
  if (env.NO_COLOR) return false;
  if (env.FORCE_COLOR) return env.FORCE_COLOR !== '0';
  return stream.isTTY === true && env.TERM !== 'dumb';
}

export const colours = (enabled = wantsColour()): Colours => picocolors.createColors(enabled);

/** Spells out control characters other than newline and tab, so that text cannot drive the terminal. */
export const printable = (text: string): string =>
  text
    .replaceAll('\r\n', '\n')
    .replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Users' text on one line, so that it cannot pose as a line of ours. */
export const oneLine = (text: string): string => printable(text).replace(/\s*[\n\t]\s*/g, ' ');
