import { Command, type Option } from 'commander';

export interface Definition {
  /** The name and arguments, as in `show <id> <stack>`. The code is in commands/<name>.ts. */
  usage: string;
  summary: string;
  /** More for the command's own help, such as its exit codes. */
  details?: string;
  /** `[flags, description]`, or an Option where one is mandatory, repeats, conflicts or has choices. */
  options?: readonly (readonly [flags: string, description: string] | Option)[];
  examples: readonly [string, ...string[]];
}

export interface CommandGroup {
  title: string;
  commands: readonly Definition[];
}

export const JSON_OPTION = ['--json', 'print one JSON document, errors too'] as const;

export function define({ usage, summary, details, options = [], examples }: Definition): Command {
  const [name, ...args] = usage.split(' ');
  const command = new Command(name).summary(summary).description(details ? `${summary}.\n\n${details}` : `${summary}.`);
  for (const argument of args) command.argument(argument);
  for (const option of [...options, JSON_OPTION]) {
    command.addOption('flags' in option ? option : command.createOption(option[0], option[1]));
  }
  return command.addHelpText('after', `\nExamples:\n${examples.map((line) => `  ${line}`).join('\n')}`);
}
