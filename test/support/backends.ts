import { once } from 'node:events';
import { createServer, request as forward, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { execa } from 'execa';
import type { startMoto, startPostgres } from './services.js';

export const backend = (type: string, settings = '') => `terraform {\n  backend "${type}" {\n${settings}  }\n}\n`;

/**
 * Stands between Terraform and moto. A bucket's hook hears of each request, as `PUT state`, and may delay it or
 * answer it with 'deny'.
 */
export async function startGateway({ port }: Awaited<ReturnType<typeof startMoto>>) {
  const hooks = new Map<string, (request: string) => unknown>();
  const pass = async (request: IncomingMessage, response: ServerResponse) => {
    const { method, url: path = '', headers } = request;
    const [, bucket, ...key] = path.split('?')[0].split('/');
    if ((await hooks.get(bucket)?.(`${method} ${key.join('/')}`)) === 'deny') {
      request.resume();
      return response.writeHead(403).end('<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>');
    }
    const onward = forward({ host: '127.0.0.1', port, method, path, headers, agent: false }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  };
  const server = createServer((request, response) => void pass(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => server.close().closeAllConnections();
  return { hooks, stop, env: { AWS_ENDPOINT_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}` } };
}

/** A new bucket on moto. `settings` configure the s3 backend for it. */
export async function newBucket({ url }: Awaited<ReturnType<typeof startMoto>>, name: string) {
  // moto checks no signature, but treats a request without one as anonymous.
  const headers = {
    authorization:
      'AWS4-HMAC-SHA256 Credential=test/20250101/us-east-1/s3/aws4_request, SignedHeaders=host, Signature=0',
  };
  const request = async (path: string, init = {}) => {
    const response = await fetch(`${url}/${name}${path}`, { headers, ...init });
    const text = await response.text();
    return response.ok ? text : undefined;
  };
  await request('', { method: 'PUT' });
  const flags = [
    'use_lockfile',
    'use_path_style',
    'skip_credentials_validation',
    'skip_requesting_account_id',
    'skip_metadata_api_check',
  ];
  return {
    settings: `bucket = "${name}"\nkey = "state"\n${flags.map((flag) => `${flag} = true\n`).join('')}`,
    request,
    /** Every key, with its ETag and the time of its last write. */
    objects: async () =>
      Object.fromEntries(
        [...(await request('?list-type=2'))!.matchAll(/<Contents>.*?<Key>(.*?)<\/Key>(.*?)<\/Contents>/gs)].map(
          ([, key, rest]) => [key, rest],
        ),
      ),
    lock: async (key = 'state') => JSON.parse((await request(`/${key}.tflock`)) ?? 'null'),
  };
}

/** A new database, since the pg backend's locks are shared by all schemas of one. */
export async function newDatabase({ url, psql }: Awaited<ReturnType<typeof startPostgres>>, name: string) {
  const run = async (at: string, command: string) =>
    (await execa(psql, ['-XAt', '-v', 'ON_ERROR_STOP=1', '-c', command, at])).stdout;
  await run(url, `create database ${name}`);
  const own = url.replace('/postgres?', `/${name}?`);
  return { url: own, settings: `conn_str = "${own}"\n`, sql: (command: string) => run(own, command) };
}
