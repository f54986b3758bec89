import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { TfwaveError } from '../../domain/errors.js';
import { isOutside, isTerraformFile, isWithin } from '../../domain/terraform/files.js';
import { listed } from '../../domain/wording.js';
import type { Frozen, FrozenStack } from '../evidence/frozen.js';
import { fewAtATime } from '../files/file-sources.js';
import { readRoot } from '../hcl/read-root.js';
import { inputTest } from '../workspace/stack-inputs.js';
import { checkoutOf } from '../workspace/trees.js';
import { leaveToSurvey } from './roots.js';

/** By Terraform or Terragrunt, whether or not the code names it. */
const isLoaded = (path: string) => isTerraformFile(path) || path.endsWith('.hcl');

/**
 * A clone lacks the files that git ignores. Without its *.auto.tfvars a root plans on defaults, and says nothing, so
 * each such file that a stack reads in the starter's checkout must have been put into the clone.
 */
export async function requireIgnoredInputs(home: string, frozen: Frozen, stacks: FrozenStack[]): Promise<void> {
  const { repository, ignoredFiles = [], contract } = frozen;
  const absent = ignoredFiles.filter((path) => !existsSync(join(repository, path)));
  if (absent.length === 0) return;
  const checkout = await checkoutOf(home, frozen, frozen.commit);
  const allRoots = new Set(frozen.allRoots);
  const missed = await fewAtATime.map(stacks, async (stack) => {
    const config = await readRoot(checkout, stack.root, contract.engine, stack.varFiles).catch(leaveToSurvey);
    if (!config) return absent.filter((path) => isWithin(stack.root, path) && isLoaded(path));
    const isRead = inputTest(stack, config, allRoots);
    const near = absent.filter((path) => isRead(path) || config.reach.some((read) => isWithin(path, read)));
    const code = near.every(isLoaded) ? '' : await codeIn(checkout, [stack.root, ...config.modules]);
    return near.filter((path) => isLoaded(path) || names(code, posix.basename(path)));
  });
  const missing = [...new Set(missed.flat())];
  if (missing.length === 0) return;
  throw new TfwaveError(
    'ignored-inputs',
    `The stacks read files that git ignores, so the worker's clone lacks them: ${listed(missing)}.`,
    `Copy them to the same paths under ${repository} on the worker. If a plan does not need them, start from a checkout without them.`,
  );
}

/** As a whole part of a path, so that an ignored `out` is not found in `output`. */
const names = (code: string, name: string) =>
  ['"', '/'].some((before) => ['"', '/'].some((after) => code.includes(`${before}${name}${after}`)));

async function codeIn(checkout: string, folders: string[]): Promise<string> {
  const texts: string[] = [];
  for (const folder of folders.filter((each) => !isOutside(each))) {
    for (const entry of await readdir(join(checkout, folder), { withFileTypes: true })) {
      const path = join(checkout, folder, entry.name);
      if (!entry.isDirectory() && isLoaded(path) && existsSync(path)) texts.push(await readFile(path, 'utf8'));
    }
  }
  return texts.join('\n');
}
