import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { signText, verifyText, whoAmI } from '../../activities/signing/index.js';

const folder = await mkdtemp(join(tmpdir(), 'tfwave-signing-'));
afterAll(() => rm(folder, { recursive: true }));
const env = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: '1' };

async function newKey(name: string, passphrase = '') {
  const key = join(folder, name);
  await execa('ssh-keygen', ['-q', '-t', 'ed25519', '-N', passphrase, '-f', key]);
  return { key, publicKey: (await readFile(`${key}.pub`, 'utf8')).trim() };
}

const [ops, sec, stranger] = [await newKey('ops'), await newKey('sec'), await newKey('stranger')];
const allowedSigners = join(folder, 'allowed_signers');
const lines = [
  `ops@example.com ${ops.publicKey}`,
  `sec@example.com ${sec.publicKey}`,
  `oncall@example.com ${ops.publicKey}`,
];
await writeFile(allowedSigners, `\uFEFF${lines.join('\r\n')}\r\n`);

const TEXT = 'approve aws-6 canary';
const signature = await signText(TEXT, { key: ops.key, env });
const verify = ({ text = TEXT, signed = signature, principal = 'ops@example.com', file = allowedSigners }) =>
  verifyText(text, signed, { allowedSigners: file, principal });

test('one key has one fingerprint under each of its names, in a file with a BOM and CRLF', async () => {
  const fingerprint = (await execa('ssh-keygen', ['-lf', ops.key])).stdout.split(' ')[1];
  expect(await verify({})).toEqual({ ok: true, fingerprint });
  expect(await verify({ principal: 'oncall@example.com' })).toEqual({ ok: true, fingerprint });
  expect(await verify({ signed: signature.replaceAll('\n', '\r\n') })).toEqual({ ok: true, fingerprint });
});

test.each([
  ['another text', { text: `${TEXT} ` }],
  ["a colleague's name", { principal: 'sec@example.com' }],
  ['a pattern for a name', { principal: '*' }],
  ['an option for a name', { principal: '-Overify-time=20000101' }],
  ['a name of two lines', { principal: 'ops@example.com\nsec@example.com' }],
  ['an unlisted key', { signed: await signText(TEXT, { key: stranger.key, env }) }],
  [
    'a signature for git',
    { signed: (await execa('ssh-keygen', ['-Y', 'sign', '-n', 'git', '-f', ops.key], { input: TEXT })).stdout },
  ],
  ['no signature', { signed: '' }],
  ['an oversized signature', { signed: signature + ' '.repeat(20_000) }],
  ['no signers file', { file: join(folder, 'absent') }],
])('%s is refused', async (_, change) => {
  expect(await verify(change)).toEqual({ ok: false, reason: expect.any(String) });
});

test('a key in ssh-agent signs when git names it by its text', async () => {
  const withAgent = { ...env, SSH_AUTH_SOCK: join(folder, 'agent') };
  const agent = execa('ssh-agent', ['-D', '-a', withAgent.SSH_AUTH_SOCK], { reject: false });
  try {
    await once(agent.stdout, 'data');
    await execa('ssh-add', [sec.key], { env: withAgent });
    const signed = await signText(TEXT, { key: `key::${sec.publicKey}`, env: withAgent });
    expect(await verify({ signed, principal: 'sec@example.com' })).toMatchObject({ ok: true });
  } finally {
    agent.kill();
    await agent;
  }
});

test('without a terminal, a passphrase is not asked for', async () => {
  const { key } = await newKey('locked', 'a passphrase');
  const askpass = join(folder, 'askpass');
  await writeFile(askpass, '#!/bin/sh\necho a passphrase\n', { mode: 0o755 });
  const wasTerminal = process.stdin.isTTY;
  process.stdin.isTTY = false;
  const signing = signText(TEXT, { key, env: { ...env, SSH_ASKPASS: askpass, SSH_ASKPASS_REQUIRE: 'force' } });
  process.stdin.isTTY = wasTerminal;
  await expect(signing).rejects.toMatchObject({ code: 'signing-failed', next: expect.stringContaining('ssh-add') });
});

test('a private key given in place of its path is not repeated', async () => {
  const key = await readFile(ops.key, 'utf8');
  await expect(signText(TEXT, { key, env })).rejects.toThrow(/holds a private key, not its path$/);
});

test("identity comes from the settings, else from git's, else from the account", async () => {
  expect(await whoAmI({ PATH: folder }, folder)).toEqual({ name: expect.stringContaining(`@${hostname()}`) });
  const config = '[user]\nemail = ops@example.com\nsigningKey = ~/ops\n';
  await writeFile(join(folder, '.gitconfig'), config);
  expect(await whoAmI(env, folder)).toEqual({ name: 'ops@example.com' });
  await writeFile(join(folder, '.gitconfig'), `${config}[gpg]\nformat = ssh\n`);
  expect(await whoAmI(env, folder)).toEqual({ name: 'ops@example.com', key: ops.key });
  expect(await whoAmI({ ...env, TFWAVE_USER: 'sec@example.com', TFWAVE_SIGNING_KEY: sec.key }, folder)).toEqual({
    name: 'sec@example.com',
    key: sec.key,
  });
});
