import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { TfwaveError } from '../../domain/errors.js';

export type Verification =
  /** One key may be listed under two principals, so a quorum counts fingerprints. */
  { ok: true; fingerprint: string } | { ok: false; reason: string };

/** A signature made for git or for a file is no good here, and the reverse. */
const NAMESPACE = 'tfwave';
const MAX_TEXT_BYTES = 4 * 2 ** 20;
const MAX_SIGNATURE_LENGTH = 16 * 2 ** 10;
const PRINCIPAL = /^[^-\s\p{C}][^\p{C}]{0,255}$/u;
/** git's ways to give a public key itself, whose private half is in ssh-agent. */
const LITERAL_KEY = /^(?:key::|(?=(?:ssh|ecdsa|sk)-\S+ ))(.*)/s;
/** Time enough to type a passphrase or touch a security key. */
const SIGN_TIMEOUT_MS = 120_000;
const VERIFY_TIMEOUT_MS = 30_000;

/** `key` is the path of a private key, or the path or text of a public key that ssh-agent holds. */
export async function signText(text: string, { key, env }: { key: string; env: NodeJS.ProcessEnv }): Promise<string> {
  if (Buffer.byteLength(text) > MAX_TEXT_BYTES) {
    throw new TfwaveError('too-large-to-sign', `The request is over ${MAX_TEXT_BYTES} bytes.`, 'Send it in parts.');
  }
  const literal = LITERAL_KEY.exec(key)?.[1];
  const attended = process.stdin.isTTY && process.stderr.isTTY;
  return withScratchFolder(async (folder) => {
    const [message, publicKey] = [join(folder, 'message'), join(folder, 'key.pub')];
    await writeFile(message, text);
    if (literal) await writeFile(publicKey, literal, { mode: 0o600 });
    const result = await execa(
      'ssh-keygen',
      ['-Y', 'sign', '-q', '-n', NAMESPACE, '-f', literal ? publicKey : key, message],
      {
        env: attended ? env : { ...env, SSH_ASKPASS_REQUIRE: 'never', DISPLAY: undefined },
        extendEnv: false,
        // In a session of its own, ssh-keygen has no terminal to ask on.
        detached: !attended,
        stdin: attended ? 'inherit' : 'ignore',
        stderr: attended ? ['pipe', 'inherit'] : 'pipe',
        timeout: SIGN_TIMEOUT_MS,
        reject: false,
      },
    );
    if (result.code === 'ENOENT') throw sshKeygenMissing();
    if (!result.failed) return readFile(`${message}.sig`, 'utf8');
    // A private key pasted in place of its path must not be repeated.
    const cause = key.includes('PRIVATE KEY') ? 'the setting holds a private key, not its path' : lastLine(result);
    throw new TfwaveError(
      'signing-failed',
      `Cannot sign with your SSH key: ${cause}`,
      'Set TFWAVE_SIGNING_KEY to the path of your key. If it has a passphrase, load it with `ssh-add`.',
    );
  });
}

/** Whether `principal`, with a key that the file `allowedSigners` lists for them, signed exactly `text`. */
export async function verifyText(
  text: string,
  signature: string,
  { allowedSigners, principal }: { allowedSigners: string; principal: string },
): Promise<Verification> {
  if (Buffer.byteLength(text) > MAX_TEXT_BYTES) return refused('the signed text is too large');
  if (signature.length > MAX_SIGNATURE_LENGTH) return refused('the signature is too large');
  if (!PRINCIPAL.test(principal)) return refused("the signer's name is not a valid principal");
  const signers = await readFile(allowedSigners, 'utf8').catch(() => undefined);
  if (signers === undefined) return refused(`the worker cannot read its allowed-signers file, ${allowedSigners}`);

  return withScratchFolder(async (folder) => {
    await writeFile(join(folder, 'signers'), asOpenSshReads(signers));
    await writeFile(join(folder, 'signature'), asOpenSshReads(signature));
    const args = ['-Y', 'verify', '-n', NAMESPACE, '-f', 'signers', '-s', 'signature', '-I', principal];
    const result = await execa('ssh-keygen', args, {
      cwd: folder,
      input: text,
      timeout: VERIFY_TIMEOUT_MS,
      reject: false,
    });
    if (result.code === 'ENOENT') throw sshKeygenMissing();
    // Stopped before it had an answer, which says nothing about the signature.
    if (result.exitCode === undefined) throw new Error(`ssh-keygen did not finish: ${result.shortMessage}`);
    const fingerprint = / key (SHA256:\S+)$/.exec(result.stdout)?.[1];
    if (result.exitCode === 0 && fingerprint) return { ok: true, fingerprint };
    const detail = result.stderr.trim() ? ` (${lastLine(result)})` : '';
    return refused(`the signature is not one of this request by a key that is allowed for ${principal}${detail}`);
  });
}

const refused = (reason: string): Verification => ({ ok: false, reason });

/** ssh-keygen takes a byte-order mark for part of a name, and refuses a signature with CRLF. */
const asOpenSshReads = (text: string) => `${text.replaceAll('\r\n', '\n').trim()}\n`;

const lastLine = ({ stderr, shortMessage }: { stderr: string; shortMessage?: string }) =>
  stderr.trim().split(/\r?\n/).at(-1) || shortMessage;

export const SSH_KEYGEN_ADVICE = 'Install OpenSSH 8.2 or later, such as the openssh-client package.';

const sshKeygenMissing = () => new TfwaveError('tool-missing', 'ssh-keygen is not on PATH.', SSH_KEYGEN_ADVICE);

async function withScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'tfwave-signature-'));
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
