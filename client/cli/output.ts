import { inspect } from 'node:util';
import { messageOf, TfwaveError } from '../../domain/errors.js';
import { printable } from '../../domain/report/printable.js';

export { printable };

export interface OutputOptions {
  json?: boolean;
}

let documentPrinted = false;

/** Text as it is, colours included. Pass what came from a user through `printable` first. */
export function print(text: string): void {
  process.stdout.write(endLine(text));
}

/** Progress and asides go to stderr, so they are safe under --json. */
export function note(text: string): void {
  process.stderr.write(endLine(text));
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, undefined, 2));
  documentPrinted = true;
}

/** A command's answer: `value` under --json, and otherwise `text`. */
export function respond({ json }: OutputOptions, value: unknown, text: string | (() => string)): void {
  if (json) printJson(value);
  else print(typeof text === 'string' ? text : text());
}

export function printError(error: unknown, { json }: OutputOptions): void {
  const { code, message, next } =
    error instanceof TfwaveError
      ? error
      : { code: 'unexpected', message: messageOf(error), next: 'Run it again with TFWAVE_DEBUG=1 to see where.' };
  if (json && !documentPrinted) printJson({ error: { code, message, next } });
  else note(printable(`Error: ${message} [${code}]\nNext: ${next}`));
  if (process.env.TFWAVE_DEBUG === '1') note(printable(inspect(error)));
}

/** A reader such as `head` may leave early. The command still finishes, and keeps its exit code. */
export function ignoreClosedPipes(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error: NodeJS.ErrnoException) => {
      // EIO is a closed terminal. Any other failure loses output that someone is waiting for.
      if (error.code === 'EPIPE' || error.code === 'EIO') return;
      if (stream === process.stdout) note(`Error: cannot write the output: ${error.message}`);
      process.exit(1);
    });
  }
}

export async function flush(): Promise<void> {
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
  // A failed write is reported a tick after its callback.
  await new Promise(setImmediate);
}

const endLine = (text: string) => (text.endsWith('\n') ? text : `${text}\n`);
