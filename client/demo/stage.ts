import { createInterface } from 'node:readline/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import wrap from 'wrap-ansi';
import { builtFile } from '../../worker/built.js';
import { commandLine } from '../next-steps.js';
import { ink } from '../render/layout.js';
import { printable } from '../render/terminal.js';

interface StageSettings {
  screen: NodeJS.WriteStream;
  yes: boolean;
  signal: AbortSignal;
  env: NodeJS.ProcessEnv;
  cwd: string;
}

const WIDEST = 100;
/** Someone who watches gets a moment to read before the screen moves on. */
const READING_MS = 2500;

/** Where the demo narrates, asks, and runs the same commands that a person would. */
export class Stage {
  /** At a prompt, Ctrl-C is a key and not a signal. */
  interrupted = false;

  constructor(private readonly settings: StageSettings) {}

  chapter(title: string, text: string): void {
    this.write(`\n${ink.magenta('┃')} ${ink.bold(title)}\n${this.narrated(text)}`);
  }

  say(text: string): void {
    this.write(`\n${this.narrated(text)}`);
  }

  async run(program: 'tfwave' | 'git', ...args: string[]): Promise<void> {
    const { screen, env, cwd, signal } = this.settings;
    this.write(`\n${ink.green('$')} ${ink.bold(commandLine(program, ...args))}`);
    const [file, first] =
      program === 'git' ? ['git', '--no-pager'] : [process.execPath, builtFile('client/cli/main.js')];
    await execa(file, [first, ...args], {
      cwd,
      env,
      extendEnv: false,
      stdio: ['ignore', screen === process.stderr ? 2 : 1, 2],
      cancelSignal: signal,
    });
  }

  async agrees(question: string): Promise<boolean> {
    const { screen, yes, signal } = this.settings;
    const prompt = `${ink.magenta('?')} ${ink.bold(question)} [Y/n] `;
    this.write(yes ? `\n${prompt}yes` : '');
    if (yes) return sleep(screen.isTTY ? READING_MS : 0, true, { signal });
    const terminal = createInterface({ input: process.stdin, output: screen });
    const closed = new AbortController();
    terminal.once('close', () => closed.abort());
    try {
      for (;;) {
        const answer = await terminal.question(prompt, { signal: AbortSignal.any([signal, closed.signal]) });
        if (/^\s*(y(es)?|no?)?\s*$/i.test(answer)) return !/n/i.test(answer);
      }
    } catch (error) {
      this.interrupted = true;
      throw error;
    } finally {
      terminal.close();
    }
  }

  private narrated(text: string): string {
    const width = Math.min(this.settings.screen.columns || WIDEST, WIDEST) - 2;
    return wrap(printable(text), width).replace(/^/gm, `${ink.magenta('┃')} `);
  }

  private write(text: string): void {
    this.settings.screen.write(`${text}\n`);
  }
}
