import { expect, test } from '@jest/globals';
import { connect } from '../../worker/connection.js';
import { readSettings } from '../../worker/settings.js';
import { effect } from '../support/estate.js';
import { Lab, until, upgrade } from '../support/lab.js';

test('a campaign continues as new at its gate, and keeps the wait, its explanations and its record', async () => {
  const lab = await Lab.open({ providers: { random: ['3.6.3', '3.9.0'] } });
  try {
    const estate = await lab.estate({ random: '3.6.3' }, { dev: 'resource "random_pet" "name" {}\n' });
    await estate.commit({ 'dev/pending.tf': effect('pending') });
    const campaign = await lab.start(estate, upgrade('random', '3.9.0', 'dev'));
    await campaign.explainAll();
    const { wait, gate } = campaign.status;

    const { client, close } = await connect(readSettings(lab.env));
    const handle = client.workflow.getHandle(campaign.id);
    const { runId } = await handle.describe();
    let sent = 0;
    await until(
      'the history has been cut',
      async () => {
        await Promise.all(Array.from({ length: 40 }, () => handle.signal('noise', { requestId: `noise-${++sent}` })));
        await campaign.send('resume');
        return (await handle.describe()).runId !== runId;
      },
      200_000,
    );
    await close();

    expect(await campaign.wait()).toMatchObject({
      wait: { id: wait!.id },
      gate: { digest: gate!.digest, unexplained: [] },
    });
    expect((await lab.tfwave.journal(campaign.id)).filter((entry) => entry['kind'] === 'noise')).toHaveLength(sent);
    expect(await lab.tfwave.list()).toMatchObject([{ id: campaign.id, state: 'waiting' }]);
    expect((await campaign.finish()).state).toBe('completed');
    expect(estate.effects()).toEqual(['pending']);
  } finally {
    await lab.close();
  }
}, 300_000);
