import { dirname, relative } from 'node:path';
import type { Note } from '../../../domain/proposal/notes.js';
import { counted, listed, shortened } from '../../../domain/wording.js';
import { type Initialised, type InitOptions, init } from '../../init.js';
import { asArgument, commandLine, type NextStep } from '../../next-steps.js';
import { ink, nextLines, paragraphs, section, table } from '../../render/layout.js';
import { oneLine } from '../../render/terminal.js';
import { type OutputOptions, respond } from '../output.js';

const some = (names: string[]) =>
  oneLine(
    listed(
      names.map((name) => shortened(name, 200)),
      3,
    ),
  );
const noteLine = ({ message, subjects }: Note) => `${message}: ${some(subjects)}`;

function nextSteps({ notes, engine }: Initialised, file: string): NextStep[] {
  const survey = {
    purpose: 'see what the upgrade would do',
    command: commandLine('tfwave', 'start', file, '--survey-only'),
  };
  const lock = {
    purpose: 'propose the missing lockfiles',
    command: commandLine('tfwave', 'lock', dirname(file), ...(engine === 'tofu' ? ['--tofu'] : [])),
  };
  return notes.some(({ code }) => code === 'no-lockfile') ? [lock, survey] : [survey];
}

function render(result: Initialised, file: string, next: NextStep[]): string {
  const { provider, candidate, stacks, engine, terragrunt, waves, notes, leftOut } = result;
  const to = candidate.version ?? `"${candidate.constraint}"`;
  const runner = terragrunt ? `terragrunt and ${engine}` : engine;
  return paragraphs(
    [oneLine(`Wrote ${file}: ${provider} to ${to} in ${counted(stacks.length, 'stack')}, with ${runner}.`)],
    section('Waves', table(waves.map(({ name, stacks }) => [name, String(stacks.length), some(stacks)]))),
    section('To check', [
      ...(candidate.guessed
        ? [`The candidate is a guess. ${candidate.why}`, ink.dim('  Edit it, or run again with --to and --force.')]
        : []),
      ...notes.flatMap((note) => [noteLine(note), ink.dim(`  ${note.next}`)]),
    ]),
    section('Left out', leftOut.map(noteLine)),
    nextLines(next),
  );
}

export async function run(directory: string | undefined, options: OutputOptions & InitOptions): Promise<number> {
  const result = await init({ ...options, directory });
  const file = asArgument(relative('.', result.file));
  const next = nextSteps(result, file);
  respond(options, { ...result, next }, () => render(result, file, next));
  return 0;
}
