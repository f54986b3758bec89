import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Campaign, Lab, upgrade } from '../support/lab.js';
import { reads } from './repository.js';

let lab: Lab;
beforeAll(async () => {
  lab = await Lab.open({ providers: { random: ['3.6.3', '3.9.0'] } });
}, 600_000);
afterAll(() => lab.close());

const PET = 'resource "random_pet" "name" {}\noutput "name" { value = random_pet.name.id }\n';
const app = (network: string) => PET + reads('local', `path = "../${network}/terraform.tfstate"`);

test('from init to a first survey', async () => {
  const estate = await lab.estate(
    { random: '3.6.3' },
    { 'dev/net': PET, 'dev/app': app('net'), 'prod/net': PET, 'prod/app': app('net') },
  );
  const cwd = estate.path;
  const written = await lab.cli(['init', '--to', '~> 3.9', '--json'], { cwd });
  expect(JSON.parse(written.stdout)).toMatchObject({
    provider: 'hashicorp/random',
    notes: [],
    next: [{ command: 'tfwave start campaign.yaml --survey-only' }],
  });
  const again = await lab.cli(['init'], { cwd });
  expect([again.exitCode, again.stderr]).toEqual([1, expect.stringContaining('file-exists')]);

  const started = await lab.cli(['start', 'campaign.yaml', '--survey-only', '--id', 'first'], { cwd });
  expect([started.exitCode, started.all]).toEqual([0, expect.any(String)]);
  const campaign = new Campaign(lab.tfwave, 'first', estate);
  expect(await campaign.wait()).toMatchObject({ waitingFor: 'operator' });
  expect(campaign.each('wave')).toEqual({
    'dev/app': 'canary',
    'dev/net': 'canary',
    'prod/net': 'shared',
    'prod/app': 'production',
  });
  expect(Object.values(campaign.each('verdict'))).toEqual(['clean', 'clean', 'clean', 'clean']);
  await campaign.decide('abort');

  const byHand = await lab.start(estate, upgrade('random', '~> 3.9', 'dev/*'), { surveyOnly: true });
  expect(byHand.status.stacks.map(({ name }) => name)).toEqual(['dev/net', 'dev/app']);
}, 300_000);
