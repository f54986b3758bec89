import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { connect } from '../../worker/connection.js';
import { readSettings } from '../../worker/settings.js';
import { effect } from '../support/estate.js';
import { Lab, until, upgrade } from '../support/lab.js';

/** The recording machine's name and folders are no part of what a replay checks. */
const anonymous = (json: string) =>
  json.replace(/"(identity|workerIdentity|name|normalName)": "\d+@[^"]*"/g, '"$1": "worker"');

test('one campaign takes every turn of the runbook, to be recorded for the replay test', async () => {
  const lab = await Lab.open({ providers: { random: ['3.1.0', '3.6.3'] } });
  try {
    const pet = 'resource "random_pet" "name" {}\n';
    const check = '#!/bin/sh\ntest -f @OUTSIDE@/mended || { touch @OUTSIDE@/mended; exit 1; }\n';
    const roots = {
      dev: 'resource "random_password" "admin" {\n  length = 16\n}\n',
      'prod-a': pet,
      'prod-b': pet,
      'prod-c': pet,
    };
    const estate = await lab.estate({ random: '3.1.0' }, roots, { 'check.sh': check });
    await estate.commit({ 'prod-a/pending.tf': effect('a'), 'prod-b/pending.tf': effect('b', 'false') });
    const contract = (rest = {}) =>
      upgrade('random', '3.6.3', 'dev', ['prod-*'], { approvals: { remind_after: '1s' }, ...rest });
    const campaign = await lab.start(estate, contract(), { surveyOnly: true });
    await until('the pause is overdue', async () => (await campaign.wait()).wait?.overdue);
    const waves = [
      { name: 'canary', soak: '1s' },
      { name: 'production', parallel: 1 },
    ];
    await lab.tfwave.amend(
      campaign.id,
      await campaign.contractFile(contract({ waves, checks: [{ name: 'smoke', run: ['./check.sh'] }] })),
    );
    await campaign.wait();
    await campaign.attempt('approve', { digest: 'wrong' });
    await campaign.decide('reject', { reason: 'Not yet' });
    await campaign.decide('resume');
    expect((await campaign.approve()).reason).toContain('smoke failed');
    await campaign.decide('resume');
    await campaign.decide('pause');
    await campaign.decide('resume');
    await campaign.merge();
    await estate.commit({ 'README.md': 'Moved\n' });
    expect((await campaign.approve()).reason).toContain('The apply failed');
    await campaign.decide('skip', { stack: 'prod-b', reason: 'Later' });
    expect((await campaign.finish()).state).toBe('completed');

    const { client, close } = await connect(readSettings(lab.env));
    const record = async (name: string) => {
      await client.workflow.getHandle(campaign.id).result();
      const history = JSON.parse(anonymous(historyToJSON(await client.workflow.getHandle(campaign.id).fetchHistory())));
      const manifest = JSON.parse(await readFile(join(import.meta.dirname, '../../package.json'), 'utf8'));
      const file = join(import.meta.dirname, 'histories', `${manifest.version}-${name}.json.gz`);
      await writeFile(file, gzipSync(JSON.stringify({ id: campaign.id, history })), { flag: 'wx' });
    };
    await record('rollout');
    await campaign.decide('rollback', { reason: 'It broke the login page', wave: 'canary' });
    await campaign.approve();
    expect((await campaign.decide('abort')).state).toBe('aborted');
    await record('abort');
    await campaign.decide('rollback', { reason: 'All of it' });
    await campaign.finish();
    await campaign.decide('skip', { stack: 'prod-b', reason: 'It never applied' }).catch(() => {});
    expect((await campaign.finish()).state).toBe('rolled-back');
    await record('rollback');
    await close();
  } finally {
    await lab.close();
  }
}, 400_000);
