import { stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { TfwaveError } from '../../domain/errors.js';
import type { Engine } from '../../domain/provider-address.js';
import { requireNotKilled } from '../killed.js';
import { findProgram } from '../toolchain/find-program.js';

export interface Cli {
  binary: string;
  version: string;
}

/** Where tfenv, tofuenv, tenv, asdf and mise keep one release. */
function managedFolders(engine: Engine, version: string, env: NodeJS.ProcessEnv): string[] {
  const home = env.HOME ?? homedir();
  const isTofu = engine === 'tofu';
  const plugin = isTofu ? 'opentofu' : engine;
  const mise = join(
    env.MISE_DATA_DIR ?? join(env.XDG_DATA_HOME ?? join(home, '.local/share'), 'mise'),
    'installs',
    plugin,
    version,
  );
  return [
    join(
      (isTofu ? env.TOFUENV_ROOT : env.TFENV_ROOT) ?? join(home, isTofu ? '.tofuenv' : '.tfenv'),
      'versions',
      version,
    ),
    join(env.TENV_ROOT ?? join(home, '.tenv'), isTofu ? 'OpenTofu' : 'Terraform', version),
    join(env.ASDF_DATA_DIR ?? join(home, '.asdf'), 'installs', plugin, version, 'bin'),
    mise,
    join(mise, 'bin'),
  ];
}

/** The first CLI on PATH or, if a version is wanted, any of that version that a version manager or PATH has. */
export async function findCli(engine: Engine, env: NodeJS.ProcessEnv, wanted?: string): Promise<Cli> {
  const folders = [...(wanted ? managedFolders(engine, wanted, env) : []), ...(env.PATH ?? '').split(delimiter)];
  const names = wanted ? [engine, `${engine}-${wanted}`] : [engine];
  const others: string[] = [];
  for (const folder of folders) {
    for (const binary of names.flatMap((name) => findProgram(name, { PATH: folder }) ?? [])) {
      const version = await versionOf(binary, env);
      if (version && (wanted ?? version) === version) return { binary, version };
      others.push(`${binary} ${version ? `is ${version}` : 'does not tell its version'}`);
    }
  }
  const restart = 'and restart the worker (`tfwave down`, then `tfwave up --detach`) from a shell that has it.';
  if (others.length === 0)
    throw new TfwaveError('missing-binary', `${engine} is not on the worker's PATH.`, `Install it, ${restart}`);
  throw new TfwaveError(
    'wrong-cli-version',
    `The worker has no ${[engine, wanted].join(' ').trim()}: ${[...new Set(others)].join(', ')}.`,
    `Install it with tfenv, tenv, asdf or mise, or put it on PATH as ${names.at(-1)}, ${restart}`,
  );
}

const versions = new Map<string, Promise<string | undefined>>();

/** A binary is asked again only when the file changes, or if it did not answer. */
async function versionOf(binary: string, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const { ino, mtimeMs, size } = await stat(binary);
  const file = [binary, ino, mtimeMs, size].join();
  const asking: Promise<string | undefined> =
    versions.get(file) ??
    execa(binary, ['version', '-json'], { cwd: '/', env, extendEnv: false, reject: false }).then((result) => {
      const version = /"terraform_version": *"([^"]+)"/.exec(result.stdout)?.[1];
      if (version === undefined) versions.delete(file);
      requireNotKilled(binary, version ? {} : result);
      return version;
    });
  versions.set(file, asking);
  return asking;
}
