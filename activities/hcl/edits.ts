import type { Item } from './syntax.js';

/** A string to put in place of one value. */
export interface Edit {
  file: { path: string; text: string };
  at: Item;
  text: string;
}

/** The new text of each file that the edits touch. Every other byte stays. */
export function edited(edits: Edit[]): Map<string, string> {
  const texts = new Map<string, string>();
  // A file can be loaded twice, as a root's own and through a link.
  const distinct = new Map(edits.map((edit) => [`${edit.file.path}:${edit.at.start}`, edit]));
  // Last first, so that earlier offsets stay true.
  for (const { file, at, text } of [...distinct.values()].sort((a, b) => b.at.start - a.at.start)) {
    const before = texts.get(file.path) ?? file.text;
    texts.set(file.path, before.slice(0, at.start) + JSON.stringify(text) + before.slice(at.end));
  }
  return texts;
}
