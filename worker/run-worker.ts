import {
  DefaultLogger,
  GracefulShutdownPeriodExpiredError,
  type LogEntry,
  NativeConnection,
  type NativeConnectionOptions,
  Runtime,
  Worker,
} from '@temporalio/worker';
import type { Logger } from 'pino';
import { repointClones } from '../activities/git/clones.js';
import { createActivities } from '../activities/index.js';
import { messageOf } from '../domain/errors.js';
import { builtFile } from './built.js';
import { connectTo } from './connection.js';
import { dataConverter } from './data-converter.js';
import { type Lifecycle, whenAborted } from './lifecycle.js';
import { ensureSearchAttributes } from './namespace.js';
import type { Settings } from './settings.js';
import type { Target } from './target.js';
import { trustOf } from './trust.js';

/** Activities queue for the machine's cores themselves, so a slot is cheap, and a short step must never lack one. */
const ACTIVITY_SLOTS = 1000;

/** Serves the task queue until `stop`. */
export async function runWorker(
  settings: Settings,
  target: Target,
  log: Logger,
  { stop, onReady }: Lifecycle,
): Promise<void> {
  const { home, parallel, env, taskQueue } = settings;
  const trust = trustOf(settings, target);
  await repointClones(home, trust.repositories);
  const temporal = await connectTo(target);
  const { client, address } = temporal;
  try {
    await ensureSearchAttributes(client, address);
    installRuntime(log);
    const connection = await NativeConnection.connect(target.options as NativeConnectionOptions);
    const worker = await Worker.create({
      connection,
      namespace: target.namespace,
      taskQueue,
      dataConverter,
      workflowBundle: { codePath: builtFile('workflow-bundle.js') },
      activities: createActivities({ home, parallel, env, client, ...trust }),
      maxConcurrentActivityTaskExecutions: ACTIVITY_SLOTS,
      // A cancellation arrives with the answer to a heartbeat.
      maxHeartbeatThrottleInterval: '1s',
      // How long a workflow waits for a dead worker's cache before another takes over.
      stickyQueueScheduleToStartTimeout: '2s',
      // Time for a cancelled Terraform to release its state lock. Applies are detached, and outlive the worker.
      shutdownForceTime: '30s',
    });
    const running = worker.runUntil(whenAborted(stop), { promiseCompletionTimeout: 0 });
    log.info({ address, namespace: target.namespace, taskQueue, parallel }, 'Worker started');
    onReady({ address, pid: process.pid });
    await running;
    await connection.close();
    log.info('Worker stopped');
  } catch (error) {
    if (!(error instanceof GracefulShutdownPeriodExpiredError)) throw error;
    log.warn('Worker stopped with steps unfinished; the next worker takes them up');
  } finally {
    await temporal.close();
  }
}

function installRuntime(log: Logger): void {
  const write = ({ level, message, meta = {} }: LogEntry) => {
    // The SDK narrates its own state changes at this level.
    const quiet = level === 'INFO' && meta.sdkComponent === 'worker';
    const { error, taskToken: _, ...rest } = meta;
    log[quiet ? 'debug' : (level.toLowerCase() as Lowercase<typeof level>)](
      { ...rest, error: error && messageOf(error) },
      message,
    );
  };
  Runtime.install({
    logger: new DefaultLogger(log.isLevelEnabled('debug') ? 'DEBUG' : 'INFO', write),
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: 'WARN', other: 'ERROR' }, forward: {} } },
  });
}
