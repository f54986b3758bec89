import { expect, test } from '@jest/globals';
import { stageOf } from '../../domain/proposal/stages.js';

test.each(
  Object.entries({
    development: ['envs/Dev', 'live/dev2/app', 'non-prod/vpc', 'nonProd', 'app/integration-blue', 'cloud-non-live'],
    staging: ['pre_prod', 'live/stage/db', 'acc/app'],
    production: ['PROD-eu', 'prod/load-test', 'live/app', 'appProd'],
    unstated: ['products', 'devices', 'stage-1/org', 'datadog-integration', 'acc-audit', 'synthetics-canary'],
  }).flatMap(([stage, names]) => names.map((name) => [name, stage])),
)('%s is %s', (name, stage) => expect(stageOf(name)).toBe(stage));
