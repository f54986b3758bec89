import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { connect } from '../../worker/connection.js';
import { readSettings } from '../../worker/settings.js';
import type { Estate } from '../support/estate.js';
import { type Campaign, Lab, until, upgrade } from '../support/lab.js';
import { closePull } from './forge-apis.js';
import { PASSWORD, startForge, TOKEN } from './forge-server.js';

const folder = await mkdtemp(join(tmpdir(), 'tfwave-forge-'));
const [github, gitlab] = [await startForge('github', folder), await startForge('gitlab', folder)];
let lab: Lab;
beforeAll(async () => {
  lab = await Lab.open({ providers: { random: ['3.6.3', '3.9.0'] } }, { ...github.env, ...gitlab.env, GH_TOKEN: '' });
}, 600_000);
afterAll(async () => {
  await lab.close();
  for (const forge of [github, gitlab]) forge.stop();
  await rm(folder, { recursive: true });
});

const PET = 'resource "random_pet" "name" {}\n';
const CONTRACT = upgrade('random', '~> 3.9', 'dev', [], { landing: 'pull_request' });

/** An estate with one stack, pushed, and a second clone in which its people work on the forge's side. */
async function hosted(forge: typeof github, path: string, files = {}) {
  const project = await forge.project(path);
  const estate = await lab.estate({ random: '3.6.3' }, { dev: PET });
  await estate.commit(files);
  await estate.git('remote', 'add', 'origin', project.withPassword);
  await estate.git('push', '--set-upstream', 'origin', 'main');
  await estate.git('clone', project.bare, estate.outside('colleague'));
  const colleague = (...args: string[]) => estate.git('-C', estate.outside('colleague'), ...args);
  const pushOnto = async (branch: string, file: string) => {
    await colleague('fetch');
    await colleague('checkout', '-B', branch, `origin/${branch}`);
    await estate.write({ [`../colleague/${file}`]: 'A note\n' });
    await colleague('add', file);
    await colleague('commit', '--message=Note');
    await colleague('push', 'origin', branch);
    return colleague('rev-parse', 'HEAD');
  };
  const merge = async (pull, ...how: string[]) => {
    await colleague('checkout', 'main');
    await colleague('pull');
    await colleague('merge', '--no-commit', ...how, `origin/${pull.branch}`);
    await colleague('commit', '--message=Merge');
    await colleague('push', 'origin', 'main');
    pull.state = 'merged';
  };
  return { project, estate, colleague, pushOnto, merge };
}

const usersView = (estate: Estate) => estate.git('for-each-ref', 'refs/heads', 'refs/tags', 'refs/remotes/origin/main');
const pauses = (campaign: Campaign) =>
  until('it pauses', async () => (await campaign.wait()).waitingFor === 'operator');

async function expectNoSecretsKept(id: string) {
  const connection = await connect(readSettings(lab.env));
  const { events } = await connection.client.workflow
    .getHandle(id)
    .fetchHistory()
    .finally(() => connection.close());
  const history = JSON.stringify(events, (_, value) =>
    typeof value === 'string' ? Buffer.from(value, 'base64').toString() : value,
  );
  expect(history).toContain('tfwave/');
  const found = await execa(
    'grep',
    [
      '-rlF',
      '-e',
      TOKEN,
      '-e',
      PASSWORD,
      join(lab.home, 'campaigns', id, 'journal'),
      join(lab.home, 'campaigns', id, 'branches'),
    ],
    { reject: false },
  );
  expect(found.stdout + found.stderr).toBe('');
  expect(
    history + JSON.stringify(await lab.tfwave.status(id)) + (await readFile(join(lab.home, 'up.log'), 'utf8')),
  ).not.toContain('planted-');
}

test('GitHub: one request through faults, a close and a moved base, until a squash lands it', async () => {
  const pending =
    'variable "key" {\n  default = "planted-value-0123456789"\n  sensitive = true\n}\nresource "terraform_data" "new" {\n  triggers_replace = var.key\n}\n';
  const { project, estate, colleague, pushOnto, merge } = await hosted(github, 'acme/infra');
  await estate.commit({ 'dev/pending.tf': pending });
  await expect(lab.start(estate, CONTRACT)).rejects.toMatchObject({
    code: 'not-pushed',
    next: expect.stringContaining('Push main'),
  });
  await estate.git('push');
  const before = await usersView(estate);

  const campaign = await lab.start(estate, CONTRACT);
  await campaign.decide('explain', { causes: campaign.gate.unexplained, reason: 'Wanted by @team\n/merge\nfixes #7' });
  const { digest } = campaign.gate;
  github.fail(/^POST .*\/pulls$/, 'lose');
  github.fail(/git-receive-pack/, { status: 503 });
  await campaign.decide('approve', { digest });
  const url = `${github.origin}/acme/infra/pull/1`;
  const branch = `tfwave/${campaign.id}/canary`;
  expect(campaign.status).toMatchObject({ waitingFor: 'merge', branch, pullRequest: url });
  expect([github.faultsLeft(), github.count(/^POST .*\/pulls$/)]).toEqual([0, 1]);
  const [pull] = project.pulls;
  expect(pull).toMatchObject({ branch, base: 'main', title: 'Upgrade canary to hashicorp/random 3.9.0' });
  for (const part of [
    '→ 3.9.0 | applied | empty |',
    'terraform_data.new',
    '**Explained:** Wanted by',
    'approved canary',
    digest,
  ])
    expect(pull.body).toContain(part);
  expect(pull.body).not.toMatch(/@team|^\/|#7|planted-/m);

  await closePull(project, pull);
  await pauses(campaign);
  expect(campaign.status.reason).toContain(`${url} was closed without a merge`);
  const moved = await pushOnto('main', 'README.md');
  expect(await campaign.decide('resume')).toMatchObject({ waitingFor: 'merge', pullRequest: url });
  expect(await project.git('rev-parse', `${branch}^`)).toBe(moved);

  const theirs = await pushOnto(branch, 'NOTES.md');
  await pushOnto('main', 'LATER.md');
  await campaign.decide('resume');
  expect(await project.head(branch)).toBe(theirs);
  expect(project.pulls).toMatchObject([
    { state: 'open', body: expect.stringContaining('commits that tfwave did not make') },
  ]);

  github.fail(/git-upload-pack/, 'drop');
  await merge(pull, '--squash');
  await until('it completes', async () => (await campaign.wait()).state === 'completed');
  expect(github.faultsLeft()).toBe(0);
  expect(await colleague('show', 'main:dev/.terraform.lock.hcl')).toContain('3.9.0');
  expect((await lab.tfwave.journal(campaign.id)).filter(({ type }) => type === 'paused')).toHaveLength(1);
  expect(await usersView(estate)).toBe(before);
  expect(await estate.git('status', '--porcelain')).toBe('?? campaign.yaml');
  expect(existsSync(join(estate.path, '.git', 'FETCH_HEAD'))).toBe(false);
  await expectNoSecretsKept(campaign.id);
});

test('GitLab: a merge without the change is named, and a rollback closes the request or opens a revert', async () => {
  const { project, estate, colleague, merge } = await hosted(gitlab, 'acme/platform/infra');
  const campaign = await lab.start(estate, CONTRACT);
  gitlab.fail(/^POST .*\/merge_requests$/, 'lose');
  const url = (number: number) => `${gitlab.origin}/acme/platform/infra/-/merge_requests/${number}`;
  expect(await campaign.approve()).toMatchObject({ waitingFor: 'merge', pullRequest: url(1) });
  expect(campaign.status.next[0].command).toBe(`glab mr merge 1 --repo ${gitlab.origin}/acme/platform/infra`);

  await merge(project.pulls[0], '--no-ff', '--strategy=ours');
  expect((await campaign.decide('resume')).reason).toContain(
    `${url(1)} is merged, but main still lacks the change to dev/`,
  );
  // The client library sends this one again by itself.
  gitlab.fail(/^POST .*\/merge_requests$/, 502);
  expect(await campaign.decide('resume')).toMatchObject({ waitingFor: 'merge', pullRequest: url(2) });

  await campaign.decide('rollback', { reason: 'Not now' });
  expect(project.pulls.map(({ state }) => state)).toEqual(['merged', 'closed']);
  expect(await project.git('branch', '--list', 'tfwave/*')).toBe('');
  expect((await campaign.finish()).state).toBe('rolled-back');

  const again = await lab.start(estate, CONTRACT);
  await again.approve();
  await merge(project.pulls[2], '--no-ff');
  expect((await again.decide('resume')).state).toBe('completed');
  await again.decide('rollback', { reason: 'After all' });
  if (again.status.gate) await again.approve();
  expect(again.status).toMatchObject({ waitingFor: 'merge', branch: `tfwave/${again.id}/revert`, pullRequest: url(4) });
  expect(project.pulls[3]).toMatchObject({
    title: 'Revert the upgrade to hashicorp/random 3.9.0',
    body: expect.stringContaining('→ 3.6.3 |'),
  });
  // Squashed by hand, so the forge knows nothing of it.
  await merge({ ...project.pulls[3] }, '--squash');
  expect((await again.decide('resume')).state).toBe('rolled-back');
  expect(project.pulls[3].state).toBe('closed');
  expect(await colleague('show', 'main:dev/.terraform.lock.hcl')).toContain('3.6.3');
  await expectNoSecretsKept(campaign.id);
});

test('a start is refused when its waves could not land', async () => {
  const { project, estate } = await hosted(github, 'acme/refusals');
  const refusal = () =>
    lab.start(estate, CONTRACT).then(
      () => undefined,
      (error) => error,
    );
  github.fail(/service=git-receive-pack/, { status: 403 });
  const readOnly = await refusal();
  expect(readOnly).toMatchObject({ code: 'remote-refused', message: expect.stringContaining(project.url) });
  expect(readOnly.message).not.toContain(PASSWORD);
  await estate.git('remote', 'set-url', 'origin', project.withPassword.replace('refusals', 'absent'));
  expect(await refusal()).toMatchObject({ code: 'forge-refused' });
  await estate.git('remote', 'set-url', 'origin', estate.outside('colleague'));
  expect(await refusal()).toMatchObject({ code: 'unknown-forge' });
  await estate.git('remote', 'remove', 'origin');
  expect(await refusal()).toMatchObject({ code: 'no-remote' });
});
