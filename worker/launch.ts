import { fork } from 'node:child_process';
import { delimiter, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { withFileLock } from '../activities/files/file-lock.js';
import { TfwaveError } from '../domain/errors.js';
import type { LaunchReport } from './background.js';
import { builtFile } from './built.js';
import { endOfLog, openLog } from './log-file.js';
import { holderOf } from './process-lock.js';
import { ensureHome, type Settings } from './settings.js';
import { embeddedTarget, externalTarget } from './target.js';

const LAUNCH_TIMEOUT_MS = 120_000;

export const upLogPath = (home: string): string => join(home, 'up.log');

/** Returns once the embedded server and its worker are ready, launching them in the background if need be. */
export async function ensureRunning(settings: Settings): Promise<{ launched: boolean }> {
  if (externalTarget(settings)) return { launched: false };
  const { home } = settings;
  await ensureHome(settings);
  return withFileLock(join(home, 'launch.lock'), async () => {
    for (const deadline = Date.now() + LAUNCH_TIMEOUT_MS; Date.now() < deadline; await sleep(50)) {
      const up = await holderOf(home, 'up');
      if (up?.state === 'ready' && up.port && (await answers(up.port))) {
        // It may have been killed just now, and hold its lock for a moment longer.
        if (await holderOf(home, 'up')) return { launched: false };
      }
      if (up) continue;
      const report = await launch(settings);
      if (report.ready) return { launched: true };
      if (report.code !== 'already-running')
        throw new TfwaveError(report.code, report.message, report.next ?? readTheLog(home));
    }
    throw new TfwaveError('launch-failed', `tfwave is running for ${home}, but does not answer.`, 'tfwave down');
  });
}

async function answers(port: number): Promise<boolean> {
  const { connectTo } = await import('./connection.js');
  return connectTo(embeddedTarget(port)).then(
    (connection) => connection.close().then(() => true),
    () => false,
  );
}

async function launch({ env, ...settings }: Settings): Promise<LaunchReport> {
  const logPath = upLogPath(settings.home);
  const log = await openLog(logPath);
  const child = fork(builtFile('worker/background.js'), {
    // Not the caller's folder, which may be deleted while a campaign runs.
    cwd: settings.home,
    env: { ...withAbsolutePaths(env), TFWAVE_LAUNCH: JSON.stringify(settings) },
    execArgv: [],
    detached: true,
    stdio: ['ignore', log.fd, log.fd, 'ipc'],
  });
  const timer = setTimeout(() => child.kill(), LAUNCH_TIMEOUT_MS);
  try {
    const report = await new Promise<LaunchReport | undefined>((done, fail) => {
      child.once('message', (message) => done(message as LaunchReport));
      child.once('disconnect', () => done(undefined)).once('error', fail);
    });
    return (
      report ?? {
        ready: false,
        code: 'launch-failed',
        message: `tfwave ended as it started: ${await endOfLog(logPath)}`,
      }
    );
  } finally {
    clearTimeout(timer);
    if (child.connected) child.disconnect();
    child.unref();
    await log.close();
  }
}

/** In another folder, a relative path would name other programs and other mirrors. */
function withAbsolutePaths(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const absolute = (paths?: string) =>
    paths &&
    paths
      .split(delimiter)
      .map((path) => resolve(path))
      .join(delimiter);
  return { ...env, PATH: absolute(env.PATH), TF_CLI_CONFIG_FILE: absolute(env.TF_CLI_CONFIG_FILE) };
}

const readTheLog = (home: string) => `Read ${upLogPath(home)}, and run \`tfwave doctor\`.`;
