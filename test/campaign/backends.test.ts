import { statSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { backend, newBucket, newDatabase } from '../support/backends.js';
import { Estate, versions } from '../support/estate.js';
import { Lab, upgrade } from '../support/lab.js';
import { startMoto, startPostgres } from '../support/services.js';

let lab: Lab;
let moto: Awaited<ReturnType<typeof startMoto>>;
let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  [moto, postgres] = await Promise.all([startMoto(), startPostgres()]);
  lab = await Lab.open({ providers: { random: ['3.1.0', '3.6.3'] } }, moto.env);
}, 600_000);
afterAll(() => Promise.all([lab.close(), moto.stop(), postgres.stop()]));

const PASSWORD = 'resource "random_password" "admin" {\n  length = 16\n}\n';
const IN_EU = { TF_WORKSPACE: 'eu' };

/** Each backend's settings, and a view of all its states that changes with any write, even of the same content. */
const STORES = {
  local: async (_: string, estate: Estate) => ({
    settings: `workspace_dir = "${estate.outside('states')}"\n`,
    states: async () => {
      const { stdout } = await estate.terraform('app', ['workspace', 'list']);
      return [stdout, statSync(estate.outside('states/eu/terraform.tfstate')).mtimeMs];
    },
  }),
  s3: async (name: string) => {
    const { settings, objects } = await newBucket(moto, name);
    return { settings, states: objects };
  },
  pg: async (name: string) => {
    const { settings, sql } = await newDatabase(postgres, name);
    return { settings, states: () => sql('select name, xmin from terraform_remote_state.states order by name') };
  },
};

test.each([
  ['s3', 'terraform'],
  ['pg', 'terraform'],
  ['pg', 'tofu'],
  ['local', 'terraform'],
])('on %s with %s, a survey writes no state, and a workspace is upgraded and then restored', async (type, engine) => {
  const code = { 'app/main.tf': PASSWORD + backend(type), 'app/versions.tf': versions({ random: '3.1.0' }) };
  const estate = await Estate.create(lab.folder, lab.env, code, engine);
  const { settings, states } = await STORES[type](`${type}${engine}`, estate);
  await estate.write({ 'app/eu.hcl': settings });
  await estate.terraform('app', ['init', '-backend-config=eu.hcl']);
  await estate.terraform('app', ['workspace', 'new', 'eu']);
  await estate.terraform('app', ['apply', '-auto-approve']);
  await estate.commit();
  const pull = async () => JSON.parse((await estate.terraform('app', ['state', 'pull'], IN_EU)).stdout);
  const [original, untouched] = [await pull(), await states()];

  const stack = (name: string, workspace: string) => ({ name, root: 'app', workspace, backend_config: ['eu.hcl'] });
  const stacks = [stack('eu', 'eu'), stack('typo', 'ue')];
  const campaign = await lab.start(estate, upgrade('random', '3.6.3', 'eu', ['typo'], { engine, stacks }));
  expect(campaign.each('returnPath')).toEqual({ eu: 'restore', typo: null });
  expect(campaign.status.problems).toMatchObject([{ stack: 'typo', code: 'no-state' }]);
  expect(await states()).toEqual(untouched);

  await campaign.approve();
  expect((await pull()).resources[0].instances[0].schema_version).toBeGreaterThan(0);
  const upgraded = await states();
  expect((await campaign.decide('rollback', { reason: 'It broke the login page' })).gate).toMatchObject({
    wave: 'rollback',
  });
  expect(await states()).toEqual(upgraded);
  expect((await campaign.approve()).state).toBe('rolled-back');
  const restored = await pull();
  expect([restored.lineage, restored.resources]).toEqual([original.lineage, original.resources]);
  expect(restored.serial).toBeGreaterThan(original.serial + 1);
  expect(await estate.plansClean('app', [], IN_EU)).toBe(true);
});

test('a wrong password is tried once, and resume picks up after the mend', async () => {
  const { url, sql } = await newDatabase(postgres, 'guarded');
  const [right, wrong] = ['the-right-password', 'the-wrong-password'];
  await sql(`create role deployer superuser login password '${right}'`);
  const rules = await sql('show hba_file');
  await writeFile(rules, `host all deployer 127.0.0.1/32 scram-sha-256\n${await readFile(rules, 'utf8')}`);
  await sql('select pg_reload_conf()');
  const main = PASSWORD + backend('pg', `conn_str = "${url.replace('//postgres@', '//deployer@')}"\n`);
  const estate = await Estate.create(
    lab.folder,
    { ...lab.env, PGPASSWORD: right },
    { 'dev/main.tf': main, 'dev/versions.tf': versions({ random: '3.1.0' }) },
  );
  await estate.apply('dev');
  await estate.commit();
  const file = estate.outside('password');
  await writeFile(file, wrong);

  const campaign = await lab.start(
    estate,
    upgrade('random', '3.6.3', 'dev', [], { stacks: [{ name: 'dev', env: { PGPASSWORD: { from_file: file } } }] }),
  );
  expect(campaign.status.problems).toMatchObject([
    { code: 'credentials', message: expect.stringContaining('password authentication failed') },
  ]);
  expect(await readFile(`${lab.home}/up.log`, 'utf8')).not.toContain('password authentication failed');
  await writeFile(file, `${right}\n`);
  expect((await campaign.decide('resume')).problems).toEqual([]);

  // It expires between the approval and the apply.
  await writeFile(file, wrong);
  expect((await campaign.approve()).problems).toMatchObject([{ code: 'credentials' }]);
  await writeFile(file, right);
  await campaign.decide('resume');
  expect((await campaign.finish()).state).toBe('completed');
  expect(await lab.tfwave.logs(campaign.id, 'dev')).not.toMatch(/the-(right|wrong)-password/);
});
