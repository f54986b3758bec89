import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { writeFiles } from '../../activities/files/file-sources.js';
import type { Engine } from '../../domain/provider-address.js';

export const [OLD, NEW] = ['3.1.0', '3.4.1'];
const LOCAL = '2.9.0';
export const RELEASES = { random: [OLD, NEW], local: [LOCAL] };

const requiring = (...others: string[]) => `terraform {
  required_providers {
    ${[`random = { source = "hashicorp/random", version = "~> ${OLD}" }`, ...others].join('\n    ')}
  }
}
`;

const APP = `${requiring()}
resource "random_password" "session_key" {
  length = 32
}
`;

/** The new release misreads min_upper in old state, and so would make another password. */
const DATABASE = `${requiring()}
resource "random_password" "master" {
  length    = 24
  min_upper = 2
}
`;

const edge = (page: string) => `${requiring(`local  = { source = "hashicorp/local", version = "${LOCAL}" }`)}
resource "random_pet" "release" {}

resource "local_file" "status_page" {
  filename = ${JSON.stringify(page).replace(/([$%])\{/g, '$1$1{')}
  content  = "Release \${random_pet.release.id} is up."
}
`;

const contract = (engine: Engine, page: string) => `change:
  provider: hashicorp/random
  candidate_constraint: "${NEW}"
  canary_stack: [dev/*]
  production_stacks: [prod/*]
engine: ${engine}
checks:
  - { name: page-is-up, run: [test, -f, ${JSON.stringify(page)}], stacks: [dev/edge] }
`;

/** Applies five stacks with the old release, commits them, and then changes one behind Terraform's back. */
export async function buildEstate(
  repository: string,
  { engine, env, signal }: { engine: Engine; env: NodeJS.ProcessEnv; signal: AbortSignal },
): Promise<void> {
  const page = join(repository, '..', 'www', 'status.txt');
  const stacks = {
    'dev/app': APP,
    'dev/edge': edge(page),
    'prod/app-eu': APP,
    'prod/app-us': APP,
    'prod/db': DATABASE,
  };
  await writeFiles(repository, [
    ...Object.entries(stacks).map(([root, text]) => [`${root}/main.tf`, { text }] as const),
    ['campaign.yaml', { text: contract(engine, page) }],
    ['.gitignore', { text: '.terraform/\n*.tfstate*\n' }],
  ]);
  const run = execa({ cwd: repository, env, extendEnv: false, stdin: 'ignore', cancelSignal: signal });
  const applies = Object.keys(stacks).map(async (root) => {
    await run(engine, [`-chdir=${root}`, 'init', '-no-color']);
    await run(engine, [`-chdir=${root}`, 'apply', '-no-color', '-auto-approve']);
  });
  // The folder is removed after a failure, so nothing may still be writing to it.
  await Promise.allSettled(applies);
  await Promise.all(applies);
  await run('git', ['init', '--quiet', '--initial-branch=main']);
  await run('git', ['add', '.']);
  await run('git', ['commit', '--quiet', '--message', 'Describe the estate']);
  await rm(page);
}
