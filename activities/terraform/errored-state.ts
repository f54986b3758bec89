import { copyFileSync, existsSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ERRORED_STATE } from '../../domain/terraform/files.js';

/** The only record of what was done, if the backend could not be written. A working copy is no place for it. */
export function rescueErroredState(directory: string, job: string): void {
  const [from, to] = [join(directory, ERRORED_STATE), join(job, ERRORED_STATE)];
  if (!existsSync(from)) return;
  // A rename needs no free space.
  if (statSync(from).dev === statSync(job).dev) return renameSync(from, to);
  copyFileSync(from, to);
  rmSync(from);
}
