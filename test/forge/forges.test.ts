import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { MockActivityEnvironment } from '@temporalio/testing';
import { DefaultLogger } from '@temporalio/worker';
import { execa } from 'execa';
import { openForge } from '../../activities/forge/open-forge.js';
import { writeCommit } from '../../activities/git/checkout.js';
import { openClone, repointClones, servedRemotes } from '../../activities/git/clones.js';
import { push } from '../../activities/git/remote.js';
import { forgetTips } from '../../activities/git/remote-tip.js';
import { freshTipOf, tipOf } from '../../activities/git/repository.js';
import { outlasting, PassingFault } from '../../activities/passing-fault.js';
import { addPull } from './forge-apis.js';
import { PASSWORD, startForge, TOKEN } from './forge-server.js';

const folder = await mkdtemp(join(tmpdir(), 'tfwave-forges-'));
const servers = { github: await startForge('github', folder), gitlab: await startForge('gitlab', folder) };
afterAll(async () => {
  for (const server of Object.values(servers)) server.stop();
  await rm(folder, { recursive: true });
});

const inActivity = (work) => new MockActivityEnvironment({}, { logger: new DefaultLogger('ERROR') }).run(work);
const BRANCHES = { branch: 'tfwave/x/canary', base: 'main' };
const LISTING = /^GET .*(pulls|merge_requests)\?/;

describe.each([
  ['github', 'gitlab'],
  ['gitlab', 'github'],
] as const)('%s', (kind, otherKind) => {
  const [server, other] = [servers[kind], servers[otherKind]];
  const opened = async (name: string) => {
    const project = await server.project(`acme/${name}`);
    return { project, forge: await openForge(server.env, project.url) };
  };

  test("finds its request on a later page, behind forks' branches of the same name", async () => {
    const { project, forge } = await opened('paging');
    addPull(project, { ...BRANCHES, state: 'closed' });
    addPull(project, BRANCHES);
    for (let fork = 0; fork < 120; fork++) addPull(project, { ...BRANCHES, fromFork: true });
    expect(await forge.findOpen(BRANCHES)).toMatchObject({ number: 2, state: 'open' });
    expect(server.count(/[?&]page=2/)).toBe(1);
    expect(await forge.findOpen({ ...BRANCHES, base: 'release' })).toBeUndefined();
  });

  test('takes a rate limit or an outage for a passing fault, and a bad token for a lasting one', async () => {
    const { project, forge } = await opened('limits');
    server.fail(LISTING, { status: 429, headers: { 'retry-after': '1' } }, kind === 'gitlab' ? 10 : 1);
    await expect(forge.findOpen(BRANCHES)).rejects.toBeInstanceOf(PassingFault);
    server.fail(LISTING, { status: 503 }, 2);
    expect(await inActivity(() => outlasting(60_000, () => forge.findOpen(BRANCHES)))).toBeUndefined();
    expect(server.faultsLeft()).toBe(0);

    server.fail(/^GET/, { status: 401, message: `${TOKEN} has expired` });
    const refusal = await openForge(server.env, project.url).catch((error) => error);
    expect(refusal).toMatchObject({
      code: 'forge-refused',
      next: expect.stringContaining(`${kind.toUpperCase()}_TOKEN`),
    });
    expect(JSON.stringify([refusal, refusal.stack, refusal.cause])).not.toContain(TOKEN);
  });

  test('keeps the token from a host that an answer points at', async () => {
    const { forge } = await opened('redirects');
    const start = other.heard.length;
    server.fail(LISTING, { status: 302, headers: { location: `${other.origin}/api/elsewhere` } });
    await expect(forge.findOpen(BRANCHES)).rejects.toMatchObject({ code: 'forge-refused' });
    expect(other.heard.slice(start)).toEqual([{ line: 'GET /api/elsewhere', authorization: undefined }]);
  });
});

test("GitHub's rate limits say how long to stay away, and a next page elsewhere is not asked for", async () => {
  const { github, gitlab } = servers;
  const forge = await openForge(github.env, (await github.project('acme/waits')).url);
  const fault = () => forge.findOpen(BRANCHES).catch((error) => error);
  github.fail(LISTING, {
    status: 403,
    message: 'You have exceeded a secondary rate limit.',
    headers: { 'retry-after': '90' },
  });
  expect(await fault()).toMatchObject({ code: 'forge-unreachable', waitMs: 90_000 });
  const reset = String(Math.floor(Date.now() / 1000) + 3000);
  github.fail(LISTING, { status: 403, headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': reset } });
  expect((await fault()).waitMs).toBeGreaterThan(2_000_000);

  const heard = gitlab.heard.length;
  github.fail(LISTING, { status: 200, headers: { link: `<${gitlab.origin}/api/next>; rel="next"` } });
  expect((await fault()).message).toContain('where the token may not go');
  expect(gitlab.heard).toHaveLength(heard);
});

test("stacks share a fetch, a push respects a colleague's, and a renewed password reaches the clone", async () => {
  const { github } = servers;
  const project = await github.project('acme/permissions');
  const commitOn = async (branch: string, message: string) => {
    const tree = (await execa('git', ['hash-object', '-t', 'tree', '/dev/null'])).stdout;
    const commit = await project.git(
      '-c',
      'user.name=Operator',
      '-c',
      'user.email=ops@example.com',
      'commit-tree',
      tree,
      '-m',
      message,
    );
    await project.git('update-ref', `refs/heads/${branch}`, commit);
    return commit;
  };
  const fetches = () => github.count(/permissions.*service=git-upload-pack/);
  const home = join(folder, 'home');
  const [expired] = servedRemotes([project.withPassword.replace(PASSWORD, 'planted-expired')]);
  const clone = await openClone(home, expired, 'main');
  const first = await commitOn('main', 'First');

  await inActivity(async () => {
    const refusal = await tipOf(clone).catch((error) => error);
    expect(refusal.code).toBe('remote-refused');
    expect(refusal.message).not.toContain('planted');
    await repointClones(home, [project.withPassword]);

    github.fail(/permissions/, { status: 503 });
    await expect(freshTipOf(clone)).rejects.toBeInstanceOf(PassingFault);

    let before = fetches();
    expect(await freshTipOf(clone)).toBe(first);
    const ofOne = fetches() - before;
    const second = await commitOn('main', 'Second');
    forgetTips();
    before = fetches();
    expect(new Set(await Promise.all(Array.from({ length: 300 }, () => tipOf(clone))))).toEqual(new Set([second]));
    expect(fetches() - before).toBe(ofOne);

    const { signal } = new AbortController();
    await push(clone, { branch: 'wave', commit: first }, signal);
    const theirs = await commitOn('wave', 'Theirs');
    for (const commit of [second, undefined])
      await expect(push(clone, { branch: 'wave', commit, lease: first }, signal)).rejects.toThrow('stale info');
    expect(await project.head('wave')).toBe(theirs);
  });
});

test("a clone has the base branch's submodules", async () => {
  const [infra, modules] = [await servers.github.project('acme/top'), await servers.github.project('acme/modules')];
  const commit = ({ bare }, changes: string) =>
    execa('git', ['-C', bare, 'fast-import', '--quiet'], {
      input: `commit refs/heads/main\ncommitter Operator <ops@example.com> 0 +0000\ndata 0\n${changes}\n`,
    });
  const file = (path: string, text: string) => `M 644 inline ${path}\ndata ${text.length}\n${text}\n`;
  await commit(modules, file('main.tf', '# Shared'));
  const listing = file('.gitmodules', '[submodule "modules"]\npath = modules\nurl = ../modules.git\n');
  await commit(infra, `${listing}M 160000 ${await modules.head('main')} modules\n`);

  const clone = await openClone(join(folder, 'home'), servedRemotes([infra.withPassword])[0], 'main');
  await inActivity(async () => writeCommit(clone.repository, await tipOf(clone), join(folder, 'tree')));
  expect(await readFile(join(folder, 'tree/modules/main.tf'), 'utf8')).toBe('# Shared');
});
