import { once } from 'node:events';
import { mkdir, mkdtemp } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { execa } from 'execa';
import { API, type Project } from './forge-apis.js';

export const TOKEN = 'planted-token-0123456789';
export const PASSWORD = 'planted-password-0123456789';

/** Stands in for one answer: `drop` ends the connection at once. `lose` and `502` do the work first. */
type Fault = 'lose' | 502 | 'drop' | { status: number; headers?: Record<string, string>; message?: string };

/** A forge on loopback: git's own HTTP server on bare repositories, and the pull request API beside it. */
export async function startForge(kind: 'github' | 'gitlab', parent: string) {
  const folder = await mkdtemp(join(parent, `${kind}-`));
  const projects: Project[] = [];
  const heard: { line: string; authorization?: string }[] = [];
  const faults: { on: RegExp; fault: Fault }[] = [];

  async function answer(request: IncomingMessage, response: ServerResponse) {
    const { method = '', headers } = request;
    const url = new URL(request.url!, origin);
    const body = await buffer(request);
    const line = `${method} ${url.pathname}${url.search}`;
    heard.push({ line, authorization: headers.authorization ?? (headers['private-token'] as string) });
    const index = faults.findIndex(({ on }) => on.test(line));
    const fault = index < 0 ? undefined : faults.splice(index, 1)[0].fault;
    const send = (status: number, data: unknown, extra = {}) =>
      fault === 'lose'
        ? response.destroy()
        : response
            .writeHead(fault === 502 ? fault : status, { 'content-type': 'application/json', ...extra })
            .end(JSON.stringify(data));
    if (fault === 'drop') return response.destroy();
    if (typeof fault === 'object') return send(fault.status, { message: fault.message ?? 'Fault' }, fault.headers);

    if (url.pathname.startsWith('/api/')) {
      if (headers.authorization?.split(' ')[1] !== TOKEN) return send(401, { message: 'Bad credentials' });
      const [status, data, extra] = await API[kind]({
        method,
        url,
        body: JSON.parse(body.toString() || '{}'),
        projects,
      });
      return send(status, data, extra);
    }
    if (headers.authorization !== `Basic ${btoa(`git:${PASSWORD}`)}`)
      return send(401, {}, { 'www-authenticate': 'Basic realm="git"' });
    const env = {
      GIT_PROJECT_ROOT: folder,
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: headers['git-protocol'] as string,
      REMOTE_USER: 'git',
      REQUEST_METHOD: method,
      PATH_INFO: url.pathname,
      QUERY_STRING: url.search.slice(1),
      CONTENT_TYPE: headers['content-type'],
      HTTP_CONTENT_ENCODING: headers['content-encoding'],
    };
    const { stdout } = await execa('git', ['http-backend'], {
      env,
      input: body,
      encoding: 'buffer',
      stripFinalNewline: false,
      reject: false,
    });
    const output = Buffer.from(stdout);
    const end = output.indexOf('\r\n\r\n');
    const { Status = '200', ...rest } = Object.fromEntries(
      output
        .subarray(0, end)
        .toString()
        .split('\r\n')
        .map((each) => each.split(': ')),
    );
    return response.writeHead(Number.parseInt(Status), rest).end(output.subarray(end + 4));
  }
  const server = createServer((request, response) => void answer(request, response).catch(() => response.destroy()));
  // A worker tells its two forges apart by host.
  const host = kind === 'github' ? '127.0.0.1' : '127.0.0.2';
  await once(server.listen(0, host), 'listening');
  const origin = `http://${host}:${(server.address() as AddressInfo).port}`;

  return {
    origin,
    heard,
    env: {
      no_proxy: '127.0.0.1,127.0.0.2',
      ...(kind === 'github'
        ? { GITHUB_API_URL: `${origin}/api/v3`, GITHUB_TOKEN: TOKEN }
        : { GITLAB_HOST: origin, GITLAB_TOKEN: TOKEN }),
    },
    count: (pattern: RegExp) => heard.filter(({ line }) => pattern.test(line)).length,
    /** For the next request that matches. */
    fail: (on: RegExp, fault: Fault, times = 1) => faults.push(...Array.from({ length: times }, () => ({ on, fault }))),
    faultsLeft: () => faults.length,
    stop: () => server.close().closeAllConnections(),
    async project(path: string) {
      const bare = join(folder, `${path}.git`);
      await mkdir(bare, { recursive: true });
      const git = async (...args: string[]) => (await execa('git', ['-C', bare, ...args])).stdout;
      await git('init', '--bare', '--initial-branch=main');
      const head = (branch: string) => git('rev-parse', '--verify', `refs/heads/${branch}`).catch(() => undefined);
      const project: Project = { id: projects.length + 1, path, pulls: [], head };
      projects.push(project);
      const url = `${origin}/${path}.git`;
      return { ...project, bare, git, url, withPassword: url.replace('://', `://git:${PASSWORD}@`) };
    },
  };
}
