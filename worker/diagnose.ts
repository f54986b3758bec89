import { existsSync } from 'node:fs';
import { stat, statfs } from 'node:fs/promises';
import { execa } from 'execa';
import semver from 'semver';
import { whoAmI } from '../activities/signing/identity.js';
import { SSH_KEYGEN_ADVICE, signText, verifyText } from '../activities/signing/ssh-signature.js';
import { findProgram } from '../activities/toolchain/find-program.js';
import { installAdvice } from '../activities/toolchain/tools.js';
import { messageOf, TfwaveError } from '../domain/errors.js';
import { connect, type TemporalConnection } from './connection.js';
import { pollersOf } from './pollers.js';
import { holderOf } from './process-lock.js';
import type { Settings } from './settings.js';
import { externalTarget } from './target.js';
import { trustOf } from './trust.js';

type Outcome = { status: 'ok'; detail: string } | { status: 'warn' | 'fail'; detail: string; next: string };
export type Finding = Outcome & { name: string };

const MIN_NODE = '20.12.0';
/** Two releases of a large provider, and room for plans and backups. */
const LOW_DISK_BYTES = 2 * 2 ** 30;

const ok = (detail: string): Outcome => ({ status: 'ok', detail });
const warn = (detail: string, next: string): Outcome => ({ status: 'warn', detail, next });
const fail = (detail: string, next: string): Outcome => ({ status: 'fail', detail, next });

/** Looks at everything a campaign needs from this machine, and changes nothing. */
export async function diagnose(settings: Settings, cwd: string): Promise<Finding[]> {
  const { env } = settings;
  const embedded = !externalTarget(settings);
  const connecting = connect(settings);
  const checks: Record<string, () => Promise<Outcome>> = {
    node: async () =>
      semver.gte(process.versions.node, MIN_NODE)
        ? ok(process.version)
        : fail(process.version, `Install Node ${MIN_NODE} or later.`),
    git: async () => (await versionOf('git', env)) ?? fail('not on PATH', 'Install git.'),
    'ssh-keygen': async () => {
      const path = findProgram('ssh-keygen', env);
      return path ? ok(path) : (embedded && !settings.allowedSigners ? warn : fail)('not on PATH', SSH_KEYGEN_ADVICE);
    },
    temporal: async () =>
      (await versionOf('temporal', env)) ??
      (embedded ? fail('not on PATH', installAdvice('temporal')) : ok('not needed with your own server')),
    engine: () => checkEngines(env),
    home: () => checkHome(settings.home),
    connection: () => connecting.then(({ address }) => ok(`${address}${embedded ? ' (embedded)' : ''}`), unlessStopped),
    worker: () =>
      connecting.then(
        (connection) => checkWorker(connection, settings),
        () => warn('unknown without a connection', 'See the connection, above.'),
      ),
    signers: () => checkSigners(settings, embedded, cwd),
  };
  const findings = await Promise.all(
    Object.entries(checks).map(async ([name, check]) => ({ name, ...(await check().catch(asFailure)) })),
  );
  await connecting.then(
    (connection) => connection.close(),
    () => {},
  );
  return findings;
}

const asFailure = (error: unknown) =>
  fail(messageOf(error), error instanceof TfwaveError ? error.next : 'Mend that, and run `tfwave doctor` again.');

/** A stopped embedded server is no fault, since `start` launches it. */
function unlessStopped(error: unknown): Outcome {
  if (error instanceof TfwaveError && error.code === 'not-running') return warn(error.message, error.next);
  throw error;
}

async function versionOf(program: string, env: NodeJS.ProcessEnv): Promise<Outcome | undefined> {
  const path = findProgram(program, env);
  if (!path) return undefined;
  const options = {
    env: { ...env, CHECKPOINT_DISABLE: '1' },
    extendEnv: false,
    stdin: 'ignore',
    timeout: 30_000,
  } as const;
  const { stdout } = await execa(path, ['--version'], options);
  return ok(stdout.split('\n')[0] ?? path);
}

async function checkEngines(env: NodeJS.ProcessEnv): Promise<Outcome> {
  const versions = await Promise.all([versionOf('terraform', env), versionOf('tofu', env)]);
  const found = versions.flatMap((version) => version?.detail ?? []);
  return found.length > 0
    ? ok(found.join(', '))
    : fail('neither terraform nor tofu is on PATH', installAdvice('terraform'));
}

async function checkHome(home: string): Promise<Outcome> {
  if (!existsSync(home)) return ok(`${home} will be created`);
  const [folder, disk] = await Promise.all([stat(home), statfs(home)]);
  if (!folder.isDirectory()) return fail(`${home} is not a folder`, 'Set TFWAVE_HOME to a folder that you own.');
  if (folder.mode & 0o077) return fail(`${home} is open to other users`, `chmod 700 ${home}`);
  const free = disk.bavail * disk.bsize;
  const detail = `${home}, ${(free / 2 ** 30).toFixed(1)} GiB free`;
  return free < LOW_DISK_BYTES ? fail(detail, 'Free 2 GiB, or set TFWAVE_HOME to a larger disk.') : ok(detail);
}

async function checkWorker({ client, embedded }: TemporalConnection, { home, taskQueue }: Settings): Promise<Outcome> {
  const pollers = await pollersOf(client, taskQueue);
  if (embedded && !(await holderOf(home, 'up')))
    return fail('the embedded server has lost its worker', 'tfwave up --detach');
  if (pollers.length > 0) return ok(`${pollers.join(', ')} on ${taskQueue}`);
  return fail(`none polls the task queue ${taskQueue}`, 'Check TFWAVE_TASK_QUEUE, or run `tfwave worker`.');
}

async function checkSigners(settings: Settings, embedded: boolean, cwd: string): Promise<Outcome> {
  const { env, allowedSigners } = settings;
  const { name, key } = await whoAmI(env, cwd);
  if (embedded && !allowedSigners) return ok(`you are ${name}; no signature is needed on the embedded server`);
  if (allowedSigners) trustOf(settings, { embedded: true });
  if (!key)
    return warn(`${name} has no key, so cannot start or decide`, 'Set TFWAVE_SIGNING_KEY to the path of your SSH key.');
  const text = 'tfwave doctor';
  const signature = await signText(text, { key, env });
  if (!allowedSigners) return ok(`you sign as ${name}; the workers hold the list of signers`);
  const verification = await verifyText(text, signature, { allowedSigners, principal: name });
  return verification.ok
    ? ok(`you sign as ${name} with ${verification.fingerprint}`)
    : fail(`your key is not allowed for ${name}`, `Add the line \`${name} YOUR-PUBLIC-KEY\` to ${allowedSigners}.`);
}
