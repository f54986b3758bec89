/** Spells out control characters other than newline and tab, so that text cannot drive the terminal. */
export const printable = (text: string): string =>
  text
    .replaceAll('\r\n', '\n')
    .replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Users' text on one line, so that it cannot pose as a line of ours. */
export const oneLine = (text: string): string => printable(text).replace(/\s*[\n\t]\s*/g, ' ');
