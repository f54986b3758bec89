import { createHash } from 'node:crypto';

/** Numbers in [0, 1). Each name has a sequence of its own, so that timing cannot change who draws what. */
export function randomFrom(seed: number, name: string) {
  let drawn = 0;
  return () => createHash('sha256').update(`${seed} ${name} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
}

export class Tally {
  readonly counts: Record<string, number> = {};
  readonly violations: string[] = [];

  count(what: string, by = 1) {
    this.counts[what] = (this.counts[what] ?? 0) + by;
  }

  violation(text: string) {
    this.violations.push(text);
    process.stderr.write(`VIOLATION ${text}\n`);
  }

  toString() {
    const lines = Object.entries(this.counts).map(
      ([what, count]) => `${what.padEnd(56)}${String(count).padStart(6)}\n`,
    );
    return `${lines.sort().join('')}${'violations'.padEnd(56)}${String(this.violations.length).padStart(6)}\n`;
  }
}
