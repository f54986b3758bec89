import { TfwaveError } from '../../../domain/errors.js';
import { ensureRunning, upLogPath } from '../../../worker/launch.js';
import { stopOnSignals } from '../../../worker/lifecycle.js';
import { holderOf } from '../../../worker/process-lock.js';
import { serve } from '../../../worker/serve.js';
import { readSettings, type Settings } from '../../../worker/settings.js';
import { embeddedTarget, externalTarget } from '../../../worker/target.js';
import { type OutputOptions, printable, respond } from '../output.js';

export async function run(options: OutputOptions & { detach?: boolean }): Promise<number> {
  const settings = readSettings();
  const external = externalTarget(settings);
  if (external) {
    throw new TfwaveError(
      'external-server',
      `Commands use the Temporal server at ${external.options.address}, so nothing would use an embedded one.`,
      'Run `tfwave worker`, or unset TEMPORAL_ADDRESS and the Temporal profile.',
    );
  }
  await (options.detach ? inBackground(settings, options) : inForeground(settings, options));
  return 0;
}

function inForeground(settings: Settings, options: OutputOptions): Promise<void> {
  return serve(settings, {
    stop: stopOnSignals(),
    onReady: (running) =>
      respond(options, { ...running, home: settings.home }, `tfwave is ready at ${running.address}. Ctrl-C stops it.`),
  });
}

async function inBackground(settings: Settings, options: OutputOptions): Promise<void> {
  const { home } = settings;
  const { launched } = await ensureRunning(settings);
  const { pid, port } = (await holderOf(home, 'up')) ?? {};
  const log = upLogPath(home);
  if (!port) throw new TfwaveError('launch-failed', 'tfwave stopped just after it started.', `Read ${log}.`);
  const { address } = embeddedTarget(port).options;
  const text = launched
    ? `tfwave is ready at ${address}, as process ${pid}. It logs to ${log}; \`tfwave down\` stops it.`
    : `tfwave is already running at ${address}, as process ${pid}.`;
  respond(options, { address, pid, home, launched }, printable(text));
}
