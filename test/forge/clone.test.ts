import { copyFile, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { execa } from 'execa';
import { findProgram } from '../../activities/toolchain/find-program.js';
import { sandbox } from '../runtime/sandbox.js';
import { Lab, until, upgrade } from '../support/lab.js';
import { startPostgres } from '../support/services.js';

const [box, postgres] = await Promise.all([sandbox(), startPostgres()]);
const server = await TestWorkflowEnvironment.createLocal({
  server: { executable: { type: 'existing-path', path: findProgram('temporal', box.env)! } },
});
const key = join(box.folder, 'key');
await execa('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
const lab = await Lab.open(
  { providers: { random: ['3.6.3', '3.9.0'] } },
  { TEMPORAL_ADDRESS: server.address, TFWAVE_SIGNING_KEY: key },
);
afterAll(async () => {
  await lab.close();
  await box.remove();
  await Promise.all([server.teardown(), postgres.stop()]);
});

const PET = 'variable "words" {\n  default = 2\n}\nresource "random_pet" "name" {\n  length = var.words\n}\n';

test('a worker with a home of its own clones the remote, and takes a campaign to the end', async () => {
  const backend = `terraform {\n  backend "pg" {\n    conn_str = "${postgres.url}"\n  }\n}\n`;
  const files = { 'dev/backend.tf': backend, 'dev/words.auto.tfvars': 'words = 3\n', 'dev/out/litter': '' };
  const estate = await lab.estate({ random: '3.6.3' }, { dev: PET, local: PET }, files);
  const bare = estate.outside('remote.git');
  await estate.git('init', '--bare', '--initial-branch=main', bare);
  await estate.git('remote', 'add', 'origin', bare);
  await estate.git('push', 'origin', 'main');
  const checkout = join(box.folder, 'checkout');
  const signers = join(box.folder, 'allowed_signers');
  await writeFile(signers, `ops@example.com ${await readFile(`${key}.pub`, 'utf8')}`);
  await box.foreground(['worker'], {
    ...lab.env,
    TFWAVE_HOME: box.home,
    TFWAVE_ALLOWED_SIGNERS: signers,
    TFWAVE_REPOSITORIES: `${checkout}, file://${bare}/`,
  });
  const refusal = (contract: object, from = estate) =>
    lab.start(from, contract).then(
      () => undefined,
      (error) => error,
    );

  expect(await refusal(upgrade('random', '~> 3.9', 'local'))).toMatchObject({
    message: expect.stringContaining('only a clone'),
  });

  await estate.git('switch', '--create', 'fixes');
  await estate.commit({ 'dev/fix.tf': '# For 3.9\n' });
  await estate.git('switch', 'main');
  const contract = upgrade('random', '~> 3.9', 'dev', [], { change: { fixes: 'fixes' } });
  expect(await refusal(contract)).toMatchObject({
    code: 'not-pushed',
    message: expect.stringContaining('change.fixes'),
  });
  await estate.git('push', 'origin', 'fixes');

  const { code, message, next } = await refusal(contract);
  expect([code, message]).toEqual(['ignored-inputs', expect.stringMatching(/: dev\/words\.auto\.tfvars\.$/)]);
  const clone = /under (.*) on the worker/.exec(next)![1];
  expect(clone.startsWith(join(box.home, 'clones'))).toBe(true);
  await copyFile(join(estate.path, 'dev/words.auto.tfvars'), join(clone, 'dev/words.auto.tfvars'));

  const campaign = await lab.start(estate, contract);
  expect(campaign.each('verdict')).toEqual({ dev: 'clean' });
  expect(await campaign.causes()).toEqual([]);

  // A checkout that the worker reads in place is the same repository.
  await estate.git('clone', bare, checkout);
  await copyFile(join(estate.path, 'campaign.yaml'), join(checkout, 'campaign.yaml'));
  await estate.git('-C', checkout, 'branch', 'fixes', 'origin/fixes');
  await expect(lab.tfwave.start(join(checkout, 'campaign.yaml'), { id: 'rival' })).rejects.toMatchObject({
    code: 'stack-held',
  });

  await estate.git('push', 'origin', '--delete', 'fixes');
  const branch = `tfwave/${campaign.id}/canary`;
  expect(await campaign.approve()).toMatchObject({ waitingFor: 'merge', branch, pullRequest: null });
  for (const { command } of campaign.status.next.filter((step) => step.command.startsWith('git ')))
    await estate.git(...command.split(' ').slice(1));
  await until('it completes', async () => (await campaign.wait()).state === 'completed');

  expect([estate.locked('dev', 'random'), estate.read('dev/fix.tf')]).toEqual(['3.9.0', '# For 3.9\n']);
  expect(await estate.plansClean('dev')).toBe(true);
  expect((await lab.tfwave.show(campaign.id, 'dev')).applies).toMatchObject([{ outcome: 'applied' }]);
  expect(await lab.tfwave.logs(campaign.id, 'dev')).toContain('apply');
  await expect(readFile(join(lab.home, 'campaigns', campaign.id, 'campaign.json'))).rejects.toMatchObject({
    code: 'ENOENT',
  });
});
