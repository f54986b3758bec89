/** `*` stands for any text and all else for itself: addresses are full of brackets, dots and slashes. */
export function matchesGlob(glob: string, text: string): boolean {
  if (!glob.includes('*')) return glob === text;
  const [first = '', ...rest] = glob.split('*');
  const last = rest.pop() ?? '';
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of rest) {
    const found = text.indexOf(part, position);
    if (found === -1) return false;
    position = found + part.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}

/** Whether a glob names a dotted path or something that the path lies in. */
export const coversPath = (glob: string, path: string): boolean =>
  matchesGlob(glob, path) || matchesGlob(`${glob}.*`, path);
