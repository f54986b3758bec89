// The process that launch.ts leaves running. It tells its launcher how the start went.
import { messageOf, TfwaveError } from '../domain/errors.js';
import { stopOnSignals } from './lifecycle.js';
import { serve } from './serve.js';
import type { Settings } from './settings.js';

export type LaunchReport = { ready: true } | { ready: false; code: string; message: string; next?: string };

/** The launcher may be gone, which is no reason to stop. */
const report = (message: LaunchReport) =>
  new Promise((resolve) => (process.connected && process.send ? process.send(message, resolve) : resolve(null)));

const settings = { ...(JSON.parse(process.env.TFWAVE_LAUNCH ?? '') as Omit<Settings, 'env'>), env: process.env };
delete process.env.TFWAVE_LAUNCH;

try {
  await serve(settings, { stop: stopOnSignals(), onReady: () => void report({ ready: true }) });
  process.exit(0);
} catch (error) {
  console.error(error);
  const { code, next } = error instanceof TfwaveError ? error : { code: 'launch-failed', next: undefined };
  await report({ ready: false, code, message: messageOf(error), next });
  process.exit(1);
}
