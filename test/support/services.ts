import { chown, mkdtemp, readdir, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa, type Options } from 'execa';
import { condaPrefix } from '../../activities/toolchain/conda.js';
import { findProgram, withOnPath } from '../../activities/toolchain/find-program.js';
import { fromFirstSource } from '../../activities/toolchain/sources.js';
import { freePort } from '../../worker/free-port.js';

const NOBODY = 65534;
const isRoot = process.getuid?.() === 0;

/** moto, a local AWS API. `env` points the aws provider and the s3 backend at it. */
export async function startMoto() {
  const program = await programFor('moto_server', ['moto>=5.1', 'flask-cors', 'python=3.12'], process.env);
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const stop = await startService(program, ['-H', '127.0.0.1', '-p', String(port)], {}, () =>
    fetch(`${url}/moto-api/data.json`).then(
      (response) => response.text().then(() => response.ok),
      () => false,
    ),
  );
  const env = {
    AWS_ENDPOINT_URL: url,
    AWS_ACCESS_KEY_ID: 'test',
    AWS_SECRET_ACCESS_KEY: 'test',
    AWS_REGION: 'us-east-1',
  };
  return { url, port, env, stop };
}

/** An empty PostgreSQL server. `url` is a `conn_str` for the pg backend. */
export async function startPostgres() {
  const debian = await readdir('/usr/lib/postgresql').catch(() => []);
  const env = withOnPath(process.env, ...debian.map((version) => `/usr/lib/postgresql/${version}/bin`));
  // PostgreSQL refuses to run as root, and nobody else can enter root's own cache.
  const user = isRoot ? { uid: NOBODY, gid: NOBODY } : {};
  const initdb = await programFor('initdb', ['postgresql'], isRoot ? { ...env, XDG_CACHE_HOME: '/var/cache' } : env);
  // PATH may have links to only some of the programs.
  const bin = dirname(await realpath(initdb));
  const data = await mkdtemp(join(tmpdir(), 'tfwave-postgres-'));
  if (isRoot) await chown(data, NOBODY, NOBODY);
  const options = { ...user, cwd: data, env: { LC_ALL: 'C' } };
  await execa(initdb, ['-D', data, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-sync'], options);

  const port = await freePort();
  const where = ['-h', '127.0.0.1', '-p', String(port)];
  const stopServer = await startService(join(bin, 'postgres'), ['-D', data, ...where, '-k', '', '-F'], options, () =>
    execa(join(bin, 'pg_isready'), where, { reject: false }).then(({ failed }) => !failed),
  );
  const stop = () => stopServer().then(() => rm(data, { recursive: true, force: true }));
  return { url: `postgres://postgres@127.0.0.1:${port}/postgres?sslmode=disable`, port, psql: join(bin, 'psql'), stop };
}

/** The program on PATH, or else in these conda-forge packages. */
export async function programFor(name: string, packages: string[], env: NodeJS.ProcessEnv): Promise<string> {
  return (
    findProgram(name, env) ??
    fromFirstSource(name, `Put ${name} on PATH, or install micromamba.`, {
      'conda-forge': async () => join(await condaPrefix(packages, { env }), 'bin', name),
    })
  );
}

async function startService(program: string, args: string[], options: Options, answers: () => Promise<boolean>) {
  const service = execa(program, args, { ...options, buffer: false, stdin: 'ignore', stdout: 'ignore', reject: false });
  let said = '';
  let ended = false;
  service.stderr!.on('data', (chunk) => (said = `${said}${chunk}`.slice(-2000)));
  void service.then(() => (ended = true));
  const stop = async () => {
    service.kill('SIGINT');
    await service;
  };
  for (const deadline = Date.now() + 90_000; !(await answers()); await sleep(100)) {
    if (!ended && Date.now() < deadline) continue;
    await stop();
    throw new Error(`${program} did not start: ${said}`);
  }
  return stop;
}
