import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { connect } from '../../worker/connection.js';
import { readSettings } from '../../worker/settings.js';
import { Lab, upgrade } from '../support/lab.js';

const PLANTED = {
  old: 'planted-old-9f3c1e',
  next: 'planted-new-77ab02',
  broken: 'planted-broken-c41d',
  token: 'planted-token-5e8a',
};

let lab: Lab;
beforeAll(async () => {
  lab = await Lab.open({ providers: { random: ['3.6.3', '3.9.0'] } }, { VAULT_ENTRY: PLANTED.token });
}, 600_000);
afterAll(() => lab.close());

// `output` repeats the secret with no mark, and the second resource takes it from there.
const MAIN = `
variable "password" { sensitive = true }
resource "random_password" "generated" { length = 24 }
resource "terraform_data" "holder" { input = var.password }
resource "terraform_data" "copy" { input = "dsn://app:\${nonsensitive(var.password)}@db" }
output "generated" {
  value     = random_password.generated.result
  sensitive = true
}`;
const FAILING = `
resource "terraform_data" "failing" {
  provisioner "local-exec" { command = "echo \${nonsensitive(var.password)} $API_KEY; test -f @OUTSIDE@/mended || { touch @OUTSIDE@/mended; exit 1; }" }
}`;
const CHECK = '#!/bin/sh\necho "token $API_KEY"\nterraform -chdir="$TFWAVE_ROOT" output -json\n';

test("planted secrets reach neither Temporal's database, nor a log, nor any output", async () => {
  const files = {
    'dev/secret.auto.tfvars': `password = "${PLANTED.old}"\n`,
    'prod/secret.auto.tfvars': `password = "${PLANTED.broken}"\n`,
    'check.sh': CHECK,
  };
  const estate = await lab.estate({ random: '3.6.3' }, { dev: MAIN, prod: MAIN }, files);
  await estate.commit({
    'dev/secret.auto.tfvars': `password = "${PLANTED.next}"\n`,
    'dev/failing.tf': FAILING,
    'prod/broken.tf': 'output "number" {\n  value = tonumber(nonsensitive(var.password))\n}\n',
  });
  const secrets = [...Object.values(PLANTED), JSON.parse(estate.state('dev')).outputs.generated.value];
  const rest = {
    stacks: [{ name: 'dev', env: { API_KEY: { from_env: 'VAULT_ENTRY' } } }],
    checks: [{ name: 'leaky', run: ['./check.sh'] }],
  };
  const campaign = await lab.start(estate, upgrade('random', '3.9.0', 'dev', ['prod'], rest));
  const { id } = campaign;
  const said: string[] = [];
  const say = async (...args: string[]) => said.push((await lab.cli(args)).all);

  expect(campaign.each('problem').prod).toContain('(sensitive)');
  for (const args of [
    ['causes', id],
    ['show', id, 'dev'],
    ['show', id, 'dev', '--text'],
  ])
    await say(...args);
  said.push(
    JSON.stringify([await lab.tfwave.causes(id), await lab.tfwave.show(id, 'dev'), await lab.tfwave.show(id, 'prod')]),
  );
  expect(JSON.stringify(await lab.tfwave.reveal(id, 'dev'))).toContain(PLANTED.next);
  expect((await campaign.approve()).reason).toContain('The apply failed');
  await say('status', id);
  await campaign.decide('resume');
  expect((await campaign.approve()).waitingFor).toBe('merge');
  said.push(
    await lab.tfwave.logs(id, 'dev'),
    await lab.tfwave.logs(id, 'prod'),
    JSON.stringify(await lab.tfwave.journal(id)),
  );
  expect(said.join()).toContain('token (sensitive)');
  said.push(await estate.git('log', '--patch', `main..${campaign.status.branch}`));

  // Large payloads are compressed in the database, so the history is also read as the client decodes it.
  const { client, close } = await connect(readSettings(lab.env));
  const history = await client.workflow.getHandle(id).fetchHistory();
  await close();
  const payloads: Buffer[] = [];
  JSON.stringify(history.events, function (key, value) {
    if (key === 'data' && typeof value === 'string') payloads.push(Buffer.from(value, 'base64'));
    return value;
  });
  said.push(...payloads.map((data) => (data[0] === 0x1f ? gunzipSync(data) : data).toString()));
  expect(said.join()).toContain('"outcome":"ended"');

  const outsideTheEvidence = (await readdir(lab.home, { withFileTypes: true })).filter((entry) => entry.isFile());
  expect(outsideTheEvidence.some(({ name }) => /\.(db|sqlite)/.test(name))).toBe(true);
  for (const { name } of outsideTheEvidence) said.push(await readFile(join(lab.home, name), 'latin1'));
  expect(secrets.filter((secret) => said.some((text) => text.includes(secret)))).toEqual([]);

  const evidence = await readdir(join(lab.home, 'campaigns'), { recursive: true });
  const modes = await Promise.all(
    evidence.map(async (path) => (await stat(join(lab.home, 'campaigns', path))).mode & 0o077),
  );
  expect(evidence.filter((_, index) => modes[index] !== 0)).toEqual([]);
});

test("a secret stays hidden in a stack that reads it, unmarked, from another's outputs", async () => {
  const pet = 'resource "random_pet" "name" {}\n';
  const source = `${pet}output "dsn" {\n  value     = "${PLANTED.old}"\n  sensitive = true\n}\n`;
  const estate = await lab.estate({ random: '3.6.3' }, { source, app: pet });
  await estate.commit({
    'app/reader.tf': `data "terraform_remote_state" "source" {
  backend = "local"
  config  = { path = "../source/terraform.tfstate" }
}
resource "terraform_data" "copy" { input = data.terraform_remote_state.source.outputs.dsn }`,
  });
  for (const stacks of [['app', 'source'], ['app']]) {
    const campaign = await lab.start(estate, upgrade('random', '3.9.0', stacks));
    const shown = JSON.stringify([
      await lab.tfwave.show(campaign.id, 'app'),
      await lab.tfwave.planText(campaign.id, 'app'),
    ]);
    expect(shown).toContain('terraform_data.copy');
    expect(shown).not.toContain(PLANTED.old);
    await campaign.decide('abort');
  }
});
