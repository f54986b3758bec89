import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Lab, upgrade } from '../support/lab.js';
import { startMoto } from '../support/services.js';

let lab: Lab;
let moto: Awaited<ReturnType<typeof startMoto>>;
beforeAll(async () => {
  moto = await startMoto();
  lab = await Lab.open(
    { providers: { aws: ['5.100.0', '6.46.0'] } },
    { ...moto.env, GOGC: '800', GOMEMLIMIT: '1500MiB' },
  );
}, 900_000);
afterAll(async () => {
  await lab.close();
  await moto.stop();
});

const MAIN = `
resource "aws_sns_topic" "alerts" { name = "alerts" }
resource "aws_ssm_parameter" "password" {
  name  = "/app/password"
  type  = "SecureString"
  value = "planted-parameter-value"
}`;

test('aws goes from 5.100 to 6.46, with a manual edit told apart as drift', async () => {
  const estate = await lab.estate({ aws: '5.100.0' }, { dev: MAIN });
  const edit = await fetch(moto.url, {
    method: 'POST',
    headers: {
      'x-amz-target': 'AmazonSSM.PutParameter',
      authorization: 'AWS4-HMAC-SHA256 Credential=test/20270101/us-east-1/ssm/aws4_request',
    },
    body: JSON.stringify({
      Name: '/app/password',
      Type: 'SecureString',
      Value: 'planted-manual-edit',
      Overwrite: true,
    }),
  });
  expect(edit.ok).toBe(true);

  const campaign = await lab.start(estate, upgrade('aws', '~> 6.46.0', 'dev'));
  expect(campaign.status.stacks).toMatchObject([{ verdict: 'clean', returnPath: 'open' }]);
  const causes = await campaign.causes();
  expect(new Set(causes.map(({ origin, type }) => `${origin} ${type}`))).toEqual(new Set(['drift aws_ssm_parameter']));
  expect(JSON.stringify([causes, await lab.tfwave.planText(campaign.id, 'dev')])).not.toContain('planted');

  expect((await campaign.finish()).state).toBe('completed');
  expect(estate.locked('dev', 'aws')).toBe('6.46.0');
  expect((await lab.tfwave.show(campaign.id, 'dev')).secondPlans).toMatchObject([{ outcome: 'empty' }]);
}, 600_000);
