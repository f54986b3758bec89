// npm run bench -- [--fleet small|aws-empty|aws-change]... [--only script|terragrunt|script-tuned|tfwave]... [--stacks N]
import { cp, mkdtemp, readFile, rm } from 'node:fs/promises';
import { loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { provideToolchain } from '../dist/activities/toolchain/provide-toolchain.js';
import { readSettings } from '../dist/worker/settings.js';
import { CONTESTANTS, PEERS } from './campaign/contestants.js';
import { buildFleet, FLEETS, setRevision } from './campaign/fleets.js';
import { startMoto } from './campaign/moto.js';

const { values } = parseArgs({
  options: {
    fleet: { type: 'string', multiple: true, default: Object.keys(FLEETS) },
    only: { type: 'string', multiple: true, default: Object.keys(CONTESTANTS) },
    stacks: { type: 'string' },
  },
});
const inherited = Object.entries(process.env).filter(([name]) => !/^(TEMPORAL_|TFWAVE_|AWS_|GO)/.test(name));
const isolated = { ...Object.fromEntries(inherited), CHECKPOINT_DISABLE: '1', AWS_EC2_METADATA_DISABLED: 'true' };

async function race(label, fleet, scratch, onEnd) {
  const tools = ['temporal', 'terraform', 'terragrunt'];
  let { env } = await provideToolchain({
    tools,
    providers: { [fleet.provider]: [fleet.from, fleet.to] },
    env: isolated,
  });
  if (fleet.provider === 'aws') env = { ...env, ...(await startMoto(env, onEnd)) };
  const mirror = /path\s*=\s*"(.*)"/.exec(await readFile(env.TF_CLI_CONFIG_FILE, 'utf8'))[1];
  const original = join(scratch, label);
  const names = await buildFleet(original, label, fleet, env);

  const seconds = {};
  for (const contestant of values.only) {
    const folder = `${original}-${contestant}`;
    await cp(original, folder, { recursive: true, filter: (path) => !path.endsWith('/.terraform') });
    if (fleet.changes) for (const name of names) await setRevision(join(folder, name), contestant);
    const work = await CONTESTANTS[contestant]({
      folder,
      names,
      fleet,
      env,
      mirror,
      onEnd,
      width: readSettings(env).parallel,
    });
    const start = performance.now();
    await work();
    seconds[contestant] = (performance.now() - start) / 1000;
    console.error(`${label}: ${contestant} took ${seconds[contestant].toFixed(1)} s`);
  }
  return seconds;
}

console.error(`Load average at the start: ${loadavg()[0].toFixed(1)}`);
const rows = {};
for (const label of values.fleet) {
  const fleet = { ...FLEETS[label], stacks: Number(values.stacks ?? FLEETS[label].stacks) };
  const scratch = await mkdtemp(join(tmpdir(), 'tfwave-bench-'));
  const cleanups = [() => rm(scratch, { recursive: true, force: true })];
  try {
    const seconds = await race(label, fleet, scratch, (cleanup) => cleanups.unshift(cleanup));
    const ratio = Math.min(...PEERS.map((peer) => seconds[peer] ?? Infinity)) / seconds.tfwave;
    const rounded = Object.entries(seconds).map(([name, value]) => [name, Math.round(value)]);
    rows[label] = {
      stacks: fleet.stacks,
      ...Object.fromEntries(rounded),
      'best peer / tfwave': Number(ratio.toFixed(2)),
      goal: fleet.target,
    };
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}
console.table(rows);
