// Writes docs/commands.md from the built program. With --check, it fails when the page is out of step.
import { readFile, writeFile } from 'node:fs/promises';
import { define } from '../dist/client/cli/definitions/define.js';
import { GROUPS } from '../dist/client/cli/program.js';

const PAGE = new URL('../docs/commands.md', import.meta.url);

const INTRODUCTION = `# Commands

<!-- Generated from client/cli/definitions/ by \`npm run docs\`. -->

Every command takes \`--json\`. Its stdout is then one JSON document, and an error is
\`{"error": {"code", "message", "next"}}\`. An error exits 1, and \`TFWAVE_DEBUG=1\` adds its stack trace on stderr.
[runtime.md](runtime.md) lists the settings.`;

const cell = (text) => text.replaceAll('|', '\\|');

function section(definition) {
  const command = define(definition);
  const help = command.createHelp();
  const rows = command.options
    .filter((option) => option.long !== '--json' && !option.hidden)
    .map((option) => {
      const meaning = `${help.optionDescription(option)}${option.mandatory ? ' (required)' : ''}`;
      return `| \`${cell(option.flags)}\` | ${cell(meaning)} |`;
    });
  return [
    `### \`tfwave ${definition.usage}\``,
    command.description(),
    ...(rows.length > 0 ? [['| Option | Meaning |', '|---|---|', ...rows].join('\n')] : []),
    ['```sh', ...definition.examples, '```'].join('\n'),
  ];
}

const groups = GROUPS.flatMap(({ title, commands }) => [`## ${title}`, ...commands.flatMap(section)]);
const page = `${[INTRODUCTION, ...groups].join('\n\n')}\n`;

if (!process.argv.includes('--check')) {
  await writeFile(PAGE, page);
} else if (page !== (await readFile(PAGE, 'utf8')).replaceAll('\r\n', '\n')) {
  console.error('docs/commands.md is out of step with the program. Run `npm run docs`.');
  process.exitCode = 1;
}
