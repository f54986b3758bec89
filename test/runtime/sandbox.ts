import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { connect } from '../../worker/connection.js';
import { holderOf, type Role } from '../../worker/process-lock.js';
import { readSettings } from '../../worker/settings.js';
import { CLI, until } from '../support/lab.js';
import { toolchain } from '../support/toolchain.js';

export { CLI };

/** The built command line, with a home of its own. */
export async function sandbox() {
  const folder = await mkdtemp(join(tmpdir(), 'tfwave-runtime-'));
  const home = join(folder, "a home? it's #1");
  const env = { ...(await toolchain()).env, TFWAVE_HOME: home };
  const run = (args: string[], extra = {}) =>
    execa(process.execPath, [CLI, ...args], {
      env: { ...env, ...extra },
      extendEnv: false,
      reject: false,
      detached: true,
    });
  const started: ReturnType<typeof run>[] = [];
  return {
    folder,
    home,
    env,
    run,
    async json(args: string[], extra = {}) {
      const { stdout, exitCode } = await run([...args, '--json'], extra);
      return { ...JSON.parse(stdout), exitCode };
    },
    /** Starts a command that stays in the foreground, in a process group of its own, and waits for its first answer. */
    async foreground(args: string[], extra = {}) {
      const child = run([...args, '--json'], extra);
      started.push(child);
      const [answer] = await once(child.stdout, 'data');
      return { ...JSON.parse(String(answer)), ended: child.then((result) => result) };
    },
    pidOf: async (role: Role) => (await holderOf(home, role))?.pid,
    async withClient(work) {
      const connection = await connect(readSettings(env));
      return work(connection.client).finally(() => connection.close());
    },
    async remove() {
      for (const child of started) child.kill('SIGKILL');
      await run(['down']);
      await rm(folder, { recursive: true });
    },
  };
}

export const eventually = <T>(look: () => Promise<T>) => until(String(look), look);
