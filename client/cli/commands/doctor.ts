import colors from 'picocolors';
import { diagnose, type Finding } from '../../../worker/diagnose.js';
import { readSettings } from '../../../worker/settings.js';
import { type OutputOptions, printable, respond } from '../output.js';

const COLOURS = { ok: colors.green, warn: colors.yellow, fail: colors.red };

export async function run(options: OutputOptions): Promise<number> {
  const checks = await diagnose(readSettings(), process.cwd());
  const ok = checks.every(({ status }) => status !== 'fail');
  respond(options, { ok, checks }, checks.map(describe).join('\n'));
  return ok ? 0 : 1;
}

function describe(finding: Finding): string {
  const { status, name, detail } = finding;
  const next = finding.status === 'ok' ? '' : `\n${' '.repeat(18)}Next: ${finding.next}`;
  return `${COLOURS[status](status.padEnd(4))}  ${name.padEnd(10)}  ${printable(detail + next)}`;
}
