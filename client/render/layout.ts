import { stripVTControlCharacters } from 'node:util';
import type { NextStep } from '../next-steps.js';
import { colours, oneLine, printable } from './terminal.js';

export const ink = colours();

export const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);

/** Someone's text, of any number of lines. */
export const linesOf = (text: string): string[] => printable(text).trimEnd().split('\n');

/** Nothing at all when there are no lines. */
export const section = (title: string, lines: string[]): string[] =>
  lines.length > 0 ? [ink.bold(title), ...indented(lines)] : [];

export const paragraphs = (...blocks: string[][]): string =>
  blocks.flatMap((lines) => (lines.length > 0 ? [lines.join('\n')] : [])).join('\n\n');

export const atMost = (most: number, lines: string[]): string[] =>
  lines.length > most ? [...lines.slice(0, most), ink.dim(`and ${lines.length - most} more`)] : lines;

const widthOf = (cell: string) => stripVTControlCharacters(cell).length;

/** Aligns cells that are safe to print already. */
export function table(rows: string[][], heading?: string[]): string[] {
  const all = heading ? [heading.map(ink.dim), ...rows] : rows;
  const widths: number[] = [];
  for (const row of all) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, widthOf(cell))));
  const padded = (cell: string, column: number) => cell + ' '.repeat((widths[column] ?? 0) - widthOf(cell));
  return all.map((row) => row.map(padded).join('  ').trimEnd());
}

/** Each command ends its line, so that it can be copied. */
export const nextLines = (next: NextStep[]): string[] =>
  section('Next', table(next.map(({ command, purpose }) => [ink.dim(purpose), ink.cyan(oneLine(command))])));

export const nextLine = ({ command }: NextStep): string => `${ink.dim('Next:')} ${ink.cyan(oneLine(command))}`;

/** In UTC, as people in several places read it. */
export const timeOf = (iso: string): string => `${iso.slice(0, 10)} ${iso.slice(11, 19)}Z`;

const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
] as const;

export function spanOf(ms: number): string {
  const [unit, size] = UNITS.find(([, each]) => ms >= 2 * each) ?? ['s', 1000];
  return `${Math.max(0, Math.floor(ms / size))} ${unit}`;
}
