import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { condaPrefix } from '../../dist/activities/toolchain/conda.js';
import { findProgram } from '../../dist/activities/toolchain/find-program.js';
import { freePort } from '../../dist/worker/free-port.js';

/** Returns the variables that point the aws provider at it. */
export async function startMoto(env, onEnd) {
  const packages = ['moto>=5.1', 'flask-cors', 'python=3.12'];
  const program = findProgram('moto_server', env) ?? join(await condaPrefix(packages, { env }), 'bin/moto_server');
  const port = await freePort();
  const moto = execa(program, ['-H', '127.0.0.1', '-p', String(port)], { stdio: 'ignore', reject: false });
  onEnd(() => moto.kill());
  const url = `http://127.0.0.1:${port}`;
  for (let tries = 0; tries < 600 && !(await fetch(`${url}/moto-api/`).catch(() => false)); tries++) await sleep(100);
  return { AWS_ENDPOINT_URL: url, AWS_ACCESS_KEY_ID: 'test', AWS_SECRET_ACCESS_KEY: 'test', AWS_REGION: 'us-east-1' };
}
