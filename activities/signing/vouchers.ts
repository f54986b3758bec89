import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { signedText } from '../../domain/campaign/signed-text.js';
import { TfwaveError } from '../../domain/errors.js';
import { sha256 } from '../../domain/hashes.js';

// Any account on the machine can reach the embedded server, but only the owner can write in its home. So where nothing
// is signed, a request that names code for the worker to run counts only if its hash has been left there.
const NAMES_CODE = ['start', 'amend'];

type Request = [to: { id: string; nonce?: string }, kind: string, message: object];

const voucherFor = (home: string, request: Request) => join(home, 'vouchers', sha256(signedText(...request)));

export async function vouchFor(home: string, ...request: Request): Promise<void> {
  if (!NAMES_CODE.includes(request[1])) return;
  const voucher = voucherFor(home, request);
  await mkdir(dirname(voucher), { recursive: true, mode: 0o700 });
  await writeFile(voucher, '');
}

export function requireVoucher(home: string, ...request: Request): void {
  if (!NAMES_CODE.includes(request[1]) || existsSync(voucherFor(home, request))) return;
  throw new TfwaveError(
    'not-the-owner',
    `The ${request[1]} did not come from the owner of the worker's home.`,
    'Send it with tfwave and the same TFWAVE_HOME, or give the worker an allowed-signers file.',
  );
}
