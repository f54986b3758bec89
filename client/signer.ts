import { signText, whoAmI } from '../activities/signing/index.js';
import { vouchFor } from '../activities/signing/vouchers.js';
import { signedText } from '../domain/campaign/signed-text.js';
import type { Settings } from '../worker/settings.js';

/** Adds who sends a message and, if they have an SSH key, their signature over all of it. */
export async function signed<Message extends object>(
  { env, home }: Settings,
  to: { id: string; nonce?: string },
  kind: string,
  message: Message,
): Promise<Message & { by: string; signature?: string }> {
  const { name, key } = await whoAmI(env, process.cwd());
  const named = { ...message, by: name };
  await vouchFor(home, to, kind, named);
  return key ? { ...named, signature: await signText(signedText(to, kind, named), { key, env }) } : named;
}
