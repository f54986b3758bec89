import { existsSync } from 'node:fs';
import { mkdir, rename, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { findProgram } from '../../activities/toolchain/find-program.js';
import { type Estate, versions } from '../support/estate.js';
import { Lab, upgrade } from '../support/lab.js';

let lab: Lab;
let estate: Estate;
const PET = 'resource "random_pet" "name" {}\n';
const good = upgrade('random', '~> 3.9', 'dev');

beforeAll(async () => {
  lab = await Lab.open({ providers: { random: ['3.6.3', '3.9.0'] } });
  const unlocked = versions({ random: '~> 3.0' }) + PET;
  const files = { 'unlocked/main.tf': unlocked, 'hosted/main.tf': `${unlocked}terraform {\n  cloud {}\n}\n` };
  estate = await lab.estate({ random: '3.6.3' }, { dev: PET }, files);
}, 600_000);
afterAll(() => lab.close());

async function start(
  contract: object | string,
  { env = {}, id = 'trial', file = join(estate.path, 'campaign.yaml') } = {},
) {
  await writeFile(file, typeof contract === 'string' ? contract : stringify(contract));
  const { stdout, exitCode } = await lab.cli(['start', file, '--id', id, '--json'], { env });
  return { exitCode, ...JSON.parse(stdout) };
}

test('a missing binary is named before a worker is launched without it', async () => {
  const bin = join(lab.folder, 'bin');
  await mkdir(bin);
  await symlink(findProgram('git', lab.env)!, join(bin, 'git'));
  expect(await start(good, { env: { PATH: bin } })).toMatchObject({
    exitCode: 1,
    error: { code: 'missing-binary', message: expect.stringContaining('terraform') },
  });
  expect(existsSync(join(lab.home, 'port'))).toBe(false);
});

test('a contract outside a repository, and an unreachable Temporal', async () => {
  expect(await start(good, { file: join(lab.folder, 'campaign.yaml') })).toMatchObject({
    exitCode: 1,
    error: { code: 'no-repository' },
  });
  expect(await start(good, { env: { TEMPORAL_ADDRESS: '127.0.0.1:1' } })).toMatchObject({
    exitCode: 1,
    error: { code: 'temporal-unreachable' },
  });
});

test.each<[string, object | string, RegExp]>([
  ['a broken contract', 'change:\n  provder: hashicorp/random\n', /campaign\.yaml:2.*provider/s],
  [
    'the CLI and a provider at once',
    upgrade('random', '3.9.0', 'dev', [], { change: { candidate_cli: '1.9.0' } }),
    /at once.*First.*Then/s,
  ],
  ['an unknown stack', upgrade('random', '3.9.0', 'dve'), /dve.*dev/s],
  ['no such version', upgrade('random', '99.0.0', 'dev'), /No release/],
  ['nothing to upgrade', upgrade('random', '3.6.3', 'dev'), /dev is on 3\.6\.3 already/],
  [
    'another current version',
    upgrade('random', '3.9.0', 'dev', [], { change: { current_lock: '3.1.0' } }),
    /dev is on 3\.6\.3/,
  ],
  ['no lockfile', upgrade('random', '3.9.0', 'unlocked'), /unlocked.*current_lock/s],
  [
    'no state',
    upgrade('random', '3.9.0', 'unlocked', [], { change: { current_lock: '3.6.3' } }),
    /no state in .*unlocked/,
  ],
  ['remote execution', upgrade('random', '3.9.0', 'hosted'), /hosted uses a cloud block/],
  ['a check that is not committed', { ...good, checks: [{ name: 'smoke', run: ['./smoke.sh'] }] }, /smoke\.sh/],
])('%s is an error with the next step, and leaves nothing behind', async (_, contract, cause) => {
  const { exitCode, error } = await start(contract);
  expect(exitCode).toBe(1);
  expect(`${error.message} ${error.next}`).toMatch(cause);
  expect(error.next).not.toBe('');
  expect(existsSync(join(lab.home, 'campaigns/trial'))).toBe(false);
  expect(await estate.git('status', '--porcelain')).toBe('?? campaign.yaml');
});

test('after all those the id is still free, uncommitted changes are named, and then it is in use', async () => {
  expect(await lab.tfwave.list()).toEqual([]);
  await rename(join(estate.path, 'dev/main.tf'), join(estate.path, 'dev/pets.tf'));
  expect(await start(good)).toMatchObject({
    exitCode: 0,
    waitingFor: 'approval',
    uncommitted: ['dev/main.tf', 'dev/pets.tf'],
  });
  expect(await start(good)).toMatchObject({ exitCode: 1, error: { code: 'id-in-use' } });
  expect(await start(good, { id: '../elsewhere' })).toMatchObject({ exitCode: 1, error: { code: 'bad-id' } });
});
