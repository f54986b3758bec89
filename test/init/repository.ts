import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { trackedFiles } from '../../activities/git/repository.js';
import { findRoots } from '../../activities/hcl/find-roots.js';
import { findUnits } from '../../activities/hcl/read-unit.js';
import { init } from '../../client/init.js';
import { readContract } from '../../domain/contract/read-contract.js';
import { resolveStacks } from '../../domain/contract/resolve-stacks.js';
import { writeTree } from '../hcl/write-tree.js';

export function repository(files: Record<string, string>, { commit = true } = {}) {
  const tree = writeTree({ '.gitignore': '*.tfstate\n', ...files });
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Operator', '-c', 'user.email=ops@example.com', ...args], {
      cwd: tree,
      env: { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null' },
      stdio: 'pipe',
    });
  git('init');
  if (commit) {
    git('add', '--all');
    git('commit', '--message=Estate');
  }
  return tree;
}

/** Runs `init`, and reads its contract as a campaign would. */
export async function initIn(tree: string, options = {}) {
  const result = await init({ directory: tree, force: true, ...options });
  const text = readFileSync(result.file, 'utf8');
  const contract = readContract(text, result.file);
  const files = await trackedFiles(tree, 'HEAD');
  const roots = contract.terragrunt ? await findUnits(tree, files) : await findRoots(tree, files, contract.engine);
  const { stacks, waves } = resolveStacks(contract, roots);
  const byCode = (notes) => Object.fromEntries(notes.map(({ code, subjects }) => [code, subjects]));
  return {
    result,
    text,
    contract,
    stacks: Object.fromEntries(stacks.map((stack) => [stack.name, stack])),
    waves: waves.map(({ name }) => [
      name,
      ...stacks
        .filter(({ wave }) => wave === name)
        .map((stack) => stack.name)
        .sort(),
    ]),
    notes: byCode(result.notes),
    leftOut: byCode(result.leftOut),
  };
}

export const lock = (version = '5.100.0', source = 'registry.terraform.io/hashicorp/aws') =>
  `provider "${source}" {\n  version = "${version}"\n}\n`;

export const resources = (...types: string[]) => types.map((type) => `resource "${type}" "this" {}\n`).join('');

export const backend = (type: string, settings = '') => `terraform {\n  backend "${type}" {\n${settings}\n  }\n}\n`;

export const reads = (type: string, config: string, more = '', name = 'other') =>
  `data "terraform_remote_state" "${name}" {\n  backend = "${type}"\n  config = { ${config} }\n  ${more}\n}\n`;

/** A locked root whose state is in a bucket, under its path. */
export const root = (path: string, code = resources('aws_sqs_queue'), needs: string[] = [], locked = lock()) => ({
  [`${path}/main.tf`]:
    code + needs.map((need, n) => reads('s3', `bucket = "states", key = "${need}"`, '', `n${n}`)).join(''),
  [`${path}/backend.tf`]: backend('s3', `bucket = "states"\nkey = ${JSON.stringify(path)}`),
  ...(locked && { [`${path}/.terraform.lock.hcl`]: locked }),
});
