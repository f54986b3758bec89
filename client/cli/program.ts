import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { TfwaveError } from '../../domain/errors.js';
import { approver } from './definitions/approver.js';
import { type CommandGroup, define, JSON_OPTION } from './definitions/define.js';
import { onCall } from './definitions/on-call.js';
import { operator } from './definitions/operator.js';
import { offline, runtime } from './definitions/runtime.js';
import { type OutputOptions, printError, respond } from './output.js';

/** Definitions import nothing heavy, and a command's code loads only when it runs: that keeps --help instant. */
export const GROUPS: readonly CommandGroup[] = [operator, approver, onCall, offline, runtime];

interface CommandModule {
  run(...argumentsThenOptions: unknown[]): Promise<number>;
}

const manifest = createRequire(import.meta.url)('#manifest') as { version: string; description: string };

/** For a failure that comes before the arguments are understood. */
export const wantsJson = (args: readonly string[]): boolean =>
  args.slice(0, args.includes('--') ? args.indexOf('--') : undefined).includes('--json');

/** Runs one command line and returns its exit code. */
export async function runProgram(args: readonly string[]): Promise<number> {
  let output: OutputOptions = { json: wantsJson(args) };
  let exitCode = 0;
  let help = '';
  let helpCommand = 'tfwave --help';
  const collect = (text: string) => (help += text);

  const program = new Command('tfwave')
    .description(manifest.description)
    .version(manifest.version)
    .option(...JSON_OPTION)
    .enablePositionalOptions()
    .configureHelp({
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace('[options]', '').trim()}`,
    })
    .exitOverride()
    .configureOutput({ writeOut: collect, writeErr: collect, outputError: () => {} })
    .addHelpText('after', '\n`tfwave COMMAND --help` shows its options and an example.')
    .hook('preSubcommand', (_, command) => void (helpCommand = `tfwave ${command.name()} --help`));

  for (const { title, commands } of GROUPS) {
    for (const command of commands.map(define)) {
      program.addCommand(command.copyInheritedSettings(program).helpGroup(`${title}:`));
      command.action(async () => {
        output = command.optsWithGlobals();
        const code = (await import(`./commands/${command.name()}.js`)) as CommandModule;
        exitCode = await code.run(...(command.processedArgs as unknown[]), output);
      });
    }
  }
  program.commandsGroup('Help:').helpCommand('help [command]', 'Show the help of a command');

  try {
    await program.parseAsync(args.length > 0 ? args : ['--help'], { from: 'user' });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) {
      respond(output, error.code === 'commander.version' ? { version: manifest.version } : { help }, help);
      return 0;
    }
    printError(error instanceof CommanderError ? usageError(error, helpCommand) : error, output);
    return 1;
  }
}

function usageError({ code, message }: CommanderError, helpCommand: string): TfwaveError {
  const cause = code === 'commander.help' ? 'name one of the commands' : message.replace(/^error: /, '');
  return new TfwaveError('usage', cause.replace('\n', ' '), helpCommand);
}
