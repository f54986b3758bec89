import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { beforeAll, expect, test } from '@jest/globals';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { builtFile } from '../../worker/built.js';
import { dataConverter } from '../../worker/data-converter.js';

const FOLDER = join(import.meta.dirname, 'histories');
const read = (file: string) => JSON.parse(gunzipSync(readFileSync(join(FOLDER, file))).toString());
const replay = ({ id, history }) =>
  Worker.runReplayHistory(
    { workflowBundle: { codePath: builtFile('workflow-bundle.js') }, dataConverter },
    history,
    id,
  );

beforeAll(
  () =>
    void Runtime.install({
      logger: new DefaultLogger('ERROR', () => {}),
      telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
    }),
);

test.each(readdirSync(FOLDER))('%s replays', async (file) => {
  await expect(replay(read(file))).resolves.toBeUndefined();
});

test('a history that took another step does not', async () => {
  const recorded = read('0.1.0-rollout.json.gz');
  const history = JSON.parse(JSON.stringify(recorded.history).replace('"freeze"', '"thaw"'));
  await expect(replay({ ...recorded, history })).rejects.toThrow(/determinism/i);
});
