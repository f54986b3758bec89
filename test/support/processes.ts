import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { basename } from 'node:path';

/** The live processes whose working directory is under `folder`, which is how a test knows its own. */
export function processesUnder(folder: string) {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        const cwd = readlinkSync(`/proc/${pid}/cwd`);
        if (!`${cwd}/`.startsWith(`${folder}/`)) return [];
        const [program = '', command = ''] = readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
        const name = command.endsWith('apply-runner.js') ? 'runner' : basename(program).replace('tofu', 'terraform');
        return [{ pid: Number(pid), cwd, name, command }];
      } catch {
        return [];
      }
    });
}

/** A negative id names a process group. False if it had ended already. */
export function kill(pid: number, signal: NodeJS.Signals = 'SIGKILL') {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/** Ends them all at one instant, as a power cut would: none lives to see another die. */
export function powerCut(folder: string) {
  const stopped = new Map<number, ReturnType<typeof processesUnder>[number]>();
  for (let size = -1; size < stopped.size; ) {
    size = stopped.size;
    for (const each of processesUnder(folder)) if (kill(each.pid, 'SIGSTOP')) stopped.set(each.pid, each);
  }
  for (const pid of stopped.keys()) kill(pid);
  return [...stopped.values()];
}
