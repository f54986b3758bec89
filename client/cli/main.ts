#!/usr/bin/env node
import { flush, ignoreClosedPipes, printError } from './output.js';
import { runProgram, wantsJson } from './program.js';

const args = process.argv.slice(2);

/** Exits outright, since a lingering connection must not hold the shell, but only once a slow pipe has taken it all. */
async function exit(code: number): Promise<never> {
  await flush();
  process.exit(code);
}

ignoreClosedPipes();
process.on('uncaughtException', (error) => {
  printError(error, { json: wantsJson(args) });
  void exit(1);
});
await exit(await runProgram(args));
