import { TfwaveError } from '../../../domain/errors.js';
import { runDemo } from '../../demo/demo.js';
import { type OutputOptions, printJson } from '../output.js';

const EXIT_INTERRUPTED = 130;

export async function run({ yes = false, json }: OutputOptions & { yes?: boolean }): Promise<number> {
  const screen = json ? process.stderr : process.stdout;
  if (!yes && !(process.stdin.isTTY && screen.isTTY)) {
    throw new TfwaveError('no-terminal', 'The demo asks at each gate, and there is no terminal.', 'tfwave demo --yes');
  }
  const status = await runDemo({ yes, screen });
  if (json) printJson(status ?? { error: { code: 'interrupted', message: 'The demo was interrupted.' } });
  return status ? 0 : EXIT_INTERRUPTED;
}
