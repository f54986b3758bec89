import { presentGate } from '../domain/campaign/gates.js';
import type { Run } from './run.js';

/** Returns once the gate is approved for exactly this digest, which may have happened earlier. */
export async function passGate(run: Run, wave: string, digest: string): Promise<void> {
  run.checkpoint();
  while (!presentGate(run.state, wave, digest)) await run.waitFor({ kind: 'approval', wave, digest });
}

export function reviewedDigest({ state }: Run, wave: string): string {
  const digest = state.review?.digests.find((each) => each.wave === wave)?.digest;
  if (digest === undefined) throw new Error(`The review has no digest for ${wave}.`);
  return digest;
}
