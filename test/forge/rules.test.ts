import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { forgeAccess } from '../../activities/forge/access.js';
import { servedRemotes } from '../../activities/git/clones.js';
import { stackEnvironment } from '../../activities/terraform/environment.js';
import { parseRemoteUrl } from '../../domain/remote-url.js';
import { describeLanding } from '../../domain/report/pull-request.js';

test.each([
  'https://github.com/acme/infra',
  'https://user:planted@GitHub.com/Acme/Infra.git/',
  'https://planted@github.com:443/acme/infra.git',
  'git@GITHUB.com:acme/infra.git',
  'github.com:/acme/infra',
  'ssh://git@ssh.github.com:443/acme/infra.git',
])('%s is one repository, and keeps no credentials', (text) => {
  const remote = parseRemoteUrl(text)!;
  expect(remote.id).toBe('github.com/acme/infra');
  expect(JSON.stringify(remote)).not.toContain('planted');
  expect(parseRemoteUrl(remote.url)).toEqual(remote);
});

test.each([
  'ext::sh -c true',
  'fd::3',
  '--upload-pack=true:x',
  '-oProxyCommand=true@example.com:x',
  'ssh://-oProxyCommand=true/x',
  'ssh://-oProxyCommand=true@example.com/x',
  'example.com:-x',
  'other://example.com/x',
  'https://user:pl@nted@example.com/x',
  'https://user:12/planted@example.com/x',
  'user:planted@example.com:x',
  'https://example.com/x?token=planted',
  'https://example.com/x\n[core]',
])('%j is not taken for a remote, and is not quoted', (text) => {
  expect(parseRemoteUrl(text)).toBeUndefined();
  expect(() => servedRemotes(['/srv/infra', text])).toThrow(
    /^Entry 2 of TFWAVE_REPOSITORIES is neither a path nor a URL that tfwave can clone\.$/,
  );
});

const TOKENS = { GITHUB_TOKEN: 'hub', GITLAB_TOKEN: 'lab\n' };

test.each([
  ['git@github.com:acme/infra.git', {}, { api: 'https://api.github.com', token: 'hub', path: 'acme/infra' }],
  ['git@github.com:acme/infra.git', { GH_TOKEN: 'gh', TFWAVE_GITHUB_TOKEN: 'own' }, { token: 'own' }],
  ['git@work:acme/infra.git', { TFWAVE_GITHUB_HOSTS: 'home, Work' }, { api: 'https://api.github.com', token: 'hub' }],
  [
    'https://git.example.com/acme/infra',
    { GITHUB_API_URL: 'https://git.example.com/api/v3/' },
    { api: 'https://git.example.com/api/v3', token: 'hub' },
  ],
  ['https://gitlab.com/acme/a/infra.git', {}, { api: 'https://gitlab.com', token: 'lab', path: 'acme/a/infra' }],
  [
    'ssh://git@git.example.com:2222/acme/infra',
    { GITLAB_HOST: 'Git.example.com' },
    { api: 'https://git.example.com', token: 'lab' },
  ],
  [
    'https://example.com/gitlab/acme/infra',
    { GITLAB_HOST: 'https://example.com/gitlab/api/v4' },
    { api: 'https://example.com/gitlab', path: 'acme/infra' },
  ],
])('%s with %j', (remote, env, access) => {
  expect(forgeAccess({ ...TOKENS, ...env }, remote)).toMatchObject(access);
});

test.each([
  ['forge-token-missing', 'git@github.com:acme/infra', { GITHUB_TOKEN: '' }],
  ['unknown-forge', 'https://github.com.example.com/acme/infra', {}],
  ['unknown-forge', 'file:///srv/infra.git', {}],
  // The token is then the other server's.
  ['unknown-forge', 'https://github.com/acme/infra', { GITHUB_API_URL: 'https://git.example.com/api/v3' }],
  ['unknown-forge', 'https://gitlab.com/acme/infra', { GITLAB_HOST: 'git.example.com' }],
  ['bad-setting', 'https://git.example.com/acme/infra', { GITLAB_HOST: 'http://git.example.com' }],
])('%s: %s with %j', (code, remote, env) => {
  expect(() => forgeAccess({ ...TOKENS, ...env }, remote)).toThrow(expect.objectContaining({ code }));
});

test("a stack neither inherits tfwave's own token nor can ask for it", async () => {
  const host = { home: '/srv/home', env: { TFWAVE_GITLAB_TOKEN: 'planted' } };
  const given = (env: object) => stackEnvironment(host as never, '/srv/infra', { name: 'dev', env } as never);
  expect(JSON.stringify(await given({}))).not.toContain('planted');
  await expect(given({ TOKEN: { from_env: 'TFWAVE_GITLAB_TOKEN' } })).rejects.toMatchObject({ code: 'env-withheld' });
});

function describeWith(text: string, count: number) {
  const ids = Array.from({ length: count }, (_, index) => `cause-${index}`);
  const decided = { type: 'decision', accepted: true, by: text, at: '2025-01-01T00:00:00Z', digest: 'abc' };
  const member = { stack: text, wave: 'canary', address: text, path: 'tags', before: text, after: text };
  return describeLanding({
    id: 'aws-6',
    isRevert: false,
    gates: ['canary'],
    warnings: [text],
    stacks: ids.map(() => ({
      name: text,
      versions: ['1', '2'],
      apply: 'applied',
      secondPlan: 'empty',
      checks: [{ name: text, outcome: 'passed' }],
      returnPath: 'open',
    })),
    causes: ids.map((id) => ({
      id,
      group: id,
      origin: 'upgrade',
      severity: 'review',
      needs: 'explanation',
      summary: text,
      why: [],
      count: 1,
      waves: ['canary'],
      members: [member],
    })),
    journal: [
      { type: 'gate-opened', wave: 'canary' },
      { ...decided, kind: 'explain', decision: { kind: 'explain', causes: ids, reason: text } },
      ...ids.map(() => ({ ...decided, kind: 'approve' })),
    ],
  } as never);
}

test("users' text makes no quick action, mention, reference or markup in a description", () => {
  const pieces = fc.constantFrom('/merge', '\n', '\r', '@team', 'closes #1', '```', '|', '<img>', ' ', 'x');
  fc.assert(
    fc.property(fc.array(pieces, { minLength: 1 }), (parts) => {
      const body = describeWith(parts.join(''), 2);
      expect(body).not.toMatch(/^\/|#1/m);
      expect(body.replace(/^(`{3,})text\n.*?\n\1$/gms, '')).not.toMatch(/@team|<img>/);
    }),
    { seed: 5 },
  );
});

test('a description of thousands of stacks fits in a pull request, and says what it leaves out', () => {
  const body = describeWith('@#'.repeat(40), 3000);
  expect(body.length).toBeLessThan(65_536);
  for (const rest of [/more stacks not shown/, /more approvals not shown/, /causes cut short or not shown/])
    expect(body).toMatch(rest);
});
