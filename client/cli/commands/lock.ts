import { realpath } from 'node:fs/promises';
import { relative } from 'node:path';
import { locate } from '../../../activities/git/repository.js';
import { type ProposedRoot, proposeLockfiles } from '../../../activities/lockfiles/propose-lockfiles.js';
import { whoAmI } from '../../../activities/signing/index.js';
import { TfwaveError } from '../../../domain/errors.js';
import type { Engine } from '../../../domain/provider-address.js';
import { exactVersion } from '../../../domain/versions.js';
import { oneLine } from '../../render/terminal.js';
import { type OutputOptions, respond } from '../output.js';

interface Options extends OutputOptions {
  pin?: string[];
  platform?: string[];
  newest?: boolean;
  tofu?: boolean;
}

export async function run(directory = '.', options: Options): Promise<number> {
  const { env } = process;
  const pins = (options.pin ?? []).map(readPin);
  const { repository, commit } = await locate(directory);
  const engine: Engine = options.tofu ? 'tofu' : 'terraform';
  const result = await proposeLockfiles({
    repository,
    commit,
    engine,
    env,
    pins,
    within: relative(repository, await realpath(directory)) || '.',
    author: (await whoAmI(env, repository)).name,
    newest: options.newest ?? false,
    platforms: options.platform ?? [],
  });
  const { branch, roots, ignored } = result;
  const isIncomplete = roots.some(({ leftOut }) => leftOut);
  const lines = [
    ...roots.map(describe),
    ...(roots.length === 0 ? ['Every root that uses a provider commits its lockfile already.'] : []),
    ...(isIncomplete
      ? [
          'State each version with --pin PROVIDER=VERSION. If your CI takes the newest release on every run, say so with --newest.',
        ]
      : []),
    ...(ignored.length > 0
      ? ['git ignores .terraform.lock.hcl here: remove that line, so that new roots commit theirs too.']
      : []),
    ...(branch ? [`Next: git merge ${branch}`] : []),
  ];
  respond(options, result, lines.map(oneLine).join('\n'));
  return isIncomplete ? 2 : 0;
}

const describe = ({ root, providers, leftOut }: ProposedRoot) =>
  `${root}: ${leftOut ? `left out, as ${leftOut}` : providers.map(({ source, version, known }) => `${source} ${version} (${known})`).join(', ')}`;

function readPin(text: string): { provider: string; version: string } {
  const [provider = '', stated = ''] = text.split('=');
  const version = exactVersion(stated);
  if (version) return { provider, version };
  throw new TfwaveError(
    'usage',
    `--pin ${text} does not name one exact version.`,
    'Write it as --pin hashicorp/aws=5.100.0.',
  );
}
