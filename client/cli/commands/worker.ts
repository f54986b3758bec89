import { findTarget } from '../../../worker/connection.js';
import { stopOnSignals } from '../../../worker/lifecycle.js';
import { createLog } from '../../../worker/log.js';
import { runWorker } from '../../../worker/run-worker.js';
import { ensureHome, readSettings } from '../../../worker/settings.js';
import { type OutputOptions, printable, respond } from '../output.js';

export async function run(options: OutputOptions): Promise<number> {
  const settings = readSettings();
  const { taskQueue } = settings;
  const target = await findTarget(settings);
  await ensureHome(settings);
  await runWorker(settings, target, createLog(settings), {
    stop: stopOnSignals(),
    onReady: (running) =>
      respond(
        options,
        { ...running, taskQueue },
        printable(`The worker is ready on ${taskQueue} at ${running.address}.`),
      ),
  });
  return 0;
}
