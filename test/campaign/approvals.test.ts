import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { signText } from '../../activities/signing/index.js';
import { Tfwave } from '../../client/index.js';
import { signedText } from '../../domain/campaign/signed-text.js';
import { effect } from '../support/estate.js';
import { type Campaign, Lab, until, upgrade } from '../support/lab.js';

let lab: Lab;
const clients: Tfwave[] = [];
const keyOf = (role: string) => join(lab.folder, `${role}.key`);
const signersFile = () => join(lab.home, 'allowed_signers');

beforeAll(async () => {
  lab = await Lab.open({ providers: { random: ['3.6.3', '3.9.0'] } });
  for (const role of ['ops', 'sec', 'dba', 'dev', 'stranger'])
    await execa('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', keyOf(role)]);
}, 600_000);
afterAll(async () => {
  await Promise.all(clients.map((client) => client.close()));
  await lab.close();
});

function as(role: string, key = role) {
  clients.push(new Tfwave({ ...lab.env, TFWAVE_USER: `${role}@example.com`, TFWAVE_SIGNING_KEY: keyOf(key) }));
  return clients.at(-1)!;
}

async function pendingEstate() {
  const estate = await lab.estate({ random: '3.6.3' }, { dev: 'resource "random_pet" "name" {}\n' });
  await estate.commit({ 'dev/pending.tf': effect('pending') });
  return estate;
}

async function temporal(...args: string[]) {
  const address = `127.0.0.1:${(await readFile(join(lab.home, 'port'), 'utf8')).trim()}`;
  return execa('temporal', ['workflow', ...args, '--address', address], {
    env: lab.env,
    extendEnv: false,
    reject: false,
    all: true,
  });
}

/** Sends a signal with Temporal's own CLI, and returns the ruling on it. */
async function signal({ id }: Campaign, name: string, payload: unknown) {
  const decisions = async () => (await lab.tfwave.journal(id)).filter((entry) => entry.type === 'decision');
  const { length } = await decisions();
  await temporal('signal', '--workflow-id', id, '--name', name, '--input', JSON.stringify(payload));
  return until('the signal is ruled on', async () => (await decisions())[length]);
}

test('on the embedded server one person needs no set-up, and `temporal workflow signal` approves', async () => {
  const estate = await pendingEstate();
  const campaign = await lab.start(estate, upgrade('random', '3.9.0', 'dev'));
  await campaign.explainAll();
  const approval = { requestId: 'first', by: 'ops@example.com', digest: campaign.gate.digest };
  for (const [name, payload] of [
    ['aprove', approval],
    ['approve', 'yes'],
    ['approve', null],
    ['approve', { ...approval, answers: 'approval-0' }],
  ] as const) {
    expect(await signal(campaign, name, payload)).toMatchObject({ accepted: false });
  }
  // A contract names commands for the worker to run, so it is taken only from the owner of the home.
  const amendment = { requestId: 'amend', by: 'ops@example.com', answers: campaign.status.wait!.id, contract: {} };
  expect((await signal(campaign, 'amend', amendment)).message).toContain('owner');
  const carried = JSON.stringify({ carried: { id: 'forged', stacks: [] }, receipts: [] });
  const forged = await temporal(
    'execute',
    '--type',
    'campaign',
    '--task-queue',
    'tfwave',
    '--workflow-id',
    'forged',
    '--input',
    carried,
  );
  expect(forged.all).toContain('FAILED');
  expect(estate.effects()).toEqual([]);

  expect(await signal(campaign, 'approve', { ...approval, requestId: 'second' })).toMatchObject({ accepted: true });
  expect((await campaign.wait()).waitingFor).toBe('merge');
  expect(estate.effects()).toEqual(['pending']);
});

test('a quorum of named approvers, each proven by a signature that is good for one decision of one campaign', async () => {
  const approvals = { required: 2, from: ['ops', 'sec', 'dba'].map((role) => `${role}@example.com`) };
  const contract = upgrade('random', '3.9.0', 'dev', [], { approvals });
  const other = await lab.start(await pendingEstate(), contract);
  await other.explainAll();
  expect((await as('sec').decide(other.id, 'approve', { digest: other.gate.digest })).message).toContain(
    'only a claim',
  );

  const line = async (role: string, key = role) => `${role}@example.com ${await readFile(`${keyOf(key)}.pub`, 'utf8')}`;
  await writeFile(
    signersFile(),
    (await Promise.all([line('ops'), line('sec'), line('dba'), line('dev'), line('dba', 'sec')])).join(''),
  );
  const estate = await pendingEstate();
  await expect(lab.start(estate, contract)).rejects.toMatchObject({ code: 'unsigned' });
  await expect(lab.start(estate, contract, { as: as('stranger') })).rejects.toMatchObject({ code: 'bad-signature' });
  const campaign = await lab.start(estate, contract, { as: as('ops') });
  const { id, status } = campaign;
  const { digest, unexplained: causes } = campaign.gate;
  const approve = async (client: Tfwave, which = digest) =>
    (await client.decide(id, 'approve', { digest: which })).message;
  await as('dev').decide(id, 'explain', { causes, reason: 'A pending resource' });

  expect(await approve(lab.tfwave)).toContain('not signed');
  expect(await approve(as('sec', 'stranger'))).toContain('signature');
  expect(await approve(as('dev'))).toContain('not an approver');
  expect(await approve(as('ops'))).toContain('started this campaign');

  const payload = { requestId: 'once', by: 'sec@example.com', digest, answers: status.wait!.id };
  const signature = await signText(signedText(status, 'approve', payload), { key: keyOf('sec'), env: lab.env });
  const signed = { ...payload, signature };
  expect(await signal(campaign, 'approve', { ...signed, by: 'dba@example.com' })).toMatchObject({ accepted: false });
  expect(await signal(campaign, 'abort', { requestId: 'once', by: signed.by, signature })).toMatchObject({
    accepted: false,
  });
  expect((await signal(other, 'approve', signed)).message).toContain('signature');
  expect(await signal(campaign, 'approve', signed)).toMatchObject({
    accepted: true,
    key: expect.stringMatching(/^SHA256:/),
    digest,
  });
  expect((await signal(campaign, 'approve', signed)).message).toContain('already decided');
  expect(await approve(as('sec'))).toContain('already approved');
  expect(await approve(as('dba', 'sec'))).toContain('already approved');

  // An amendment that would drop the quorum is approved under the quorum.
  await as('sec').amend(id, await campaign.contractFile(upgrade('random', '3.9.0', 'dev')));
  expect((await campaign.wait()).gate).toMatchObject({
    wave: 'amendment',
    required: 2,
    approvedBy: [],
    amendment: [expect.stringContaining('approvals')],
  });
  expect(await approve(as('sec'), campaign.gate.digest)).toContain('proposed this amendment');
  expect((await as('dba').decide(id, 'reject', { reason: 'Late', answers: status.wait!.id })).outcome).toBe('refused');
  await as('dba').decide(id, 'reject', { reason: 'We keep the quorum' });
  await campaign.wait();
  await as('ops').decide(id, 'resume', {});
  expect((await campaign.wait()).gate).toMatchObject({ wave: 'canary', required: 2, approvedBy: [] });

  expect(await approve(as('sec'))).toContain('needs 1 more');
  expect(estate.effects()).toEqual([]);
  expect(await approve(as('dba'))).toContain('is approved');
  expect((await campaign.wait()).waitingFor).toBe('merge');
  expect(estate.effects()).toEqual(['pending']);
  await rm(signersFile());
});
