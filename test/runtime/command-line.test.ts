import { pathToFileURL } from 'node:url';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { GROUPS } from '../../client/cli/program.js';
import { builtFile } from '../../worker/built.js';
import { CLI } from './sandbox.js';

const tfwave = (args: string[], env = {}) => execa(process.execPath, [CLI, ...args], { env, reject: false });

test.each(GROUPS.flatMap(({ commands }) => commands.map(({ usage }) => usage.split(' ')[0]!)))(
  '%s has code, --json and an example',
  async (name) => {
    expect(builtFile(`client/cli/commands/${name}.js`)).toContain(name);
    const { stdout, exitCode } = await tfwave([name, '--help']);
    expect(exitCode).toBe(0);
    expect(stdout).toMatch(new RegExp(`--json[^]*Examples:[^]*tfwave ${name}`));
  },
);

test.each(['--json', 'nonsense --json', '--json diff one', 'down --json --nonsense', 'down extra --json'])(
  'the usage error of `tfwave %s` is one JSON document',
  async (line) => {
    const { stdout, stderr, exitCode } = await tfwave(line.split(' '));
    expect({ ...JSON.parse(stdout), stderr, exitCode }).toEqual({
      error: { code: 'usage', message: expect.any(String), next: expect.stringContaining('--help') },
      stderr: '',
      exitCode: 1,
    });
  },
);

test('an error gives the cause and the next step, and a stack trace only on request', async () => {
  const plain = await tfwave(['down'], { TFWAVE_PARALLEL: 'many' });
  expect(plain).toMatchObject({ exitCode: 1, stdout: '' });
  expect(plain.stderr).toMatch(/^Error: TFWAVE_PARALLEL is "many".*\nNext: .*$/);
  expect((await tfwave(['down'], { TFWAVE_PARALLEL: 'many', TFWAVE_DEBUG: '1' })).stderr).toMatch(/\n\s+at /);
});

test('an error cannot drive the terminal', async () => {
  expect((await tfwave(['\u001b[2Jnonsense'])).stderr).toContain(String.raw`\u001b[2Jnonsense`);
});

test.each([
  ['a slow reader gets it all', '(sleep 0.3; wc -c)', '5000001'],
  ['a reader that leaves early changes nothing', 'head -c 3', 'xxx'],
])('large output: %s', async (_, reader, expected) => {
  const writer = `
    const output = await import(${JSON.stringify(pathToFileURL(builtFile('client/cli/output.js')))});
    output.ignoreClosedPipes();
    output.print('x'.repeat(5e6));
    await output.flush();
    process.exit(3);`;
  const pipeline = `set -o pipefail; "$0" --input-type=module -e "$1" | ${reader}`;
  const { stdout, stderr, exitCode } = await execa('bash', ['-c', pipeline, process.execPath, writer], {
    reject: false,
  });
  expect([stdout.trim(), stderr, exitCode]).toEqual([expected, '', 3]);
});

test('docs/commands.md is in step with the program', async () => {
  const { stderr, exitCode } = await execa(process.execPath, ['scripts/write-command-docs.js', '--check'], {
    reject: false,
  });
  expect({ stderr, exitCode }).toEqual({ stderr: '', exitCode: 0 });
});
