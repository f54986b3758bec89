// Runs `tfwave diff --json` on generated plans. Fails past 2 s with a tenth changed, past 600 MB, or above linear growth.
import { mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execaSync } from 'execa';
import { planJson } from './diff-plans.js';

const RUNS = 3;
const cli = fileURLToPath(new URL('../dist/client/cli/main.js', import.meta.url));
const reportUsage =
  'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))';
const folder = mkdtempSync(join(tmpdir(), 'tfwave-bench-'));
const files = ['baseline.json', 'candidate.json'].map((name) => join(folder, name));

function best(args, expectedExit) {
  const runs = Array.from({ length: RUNS }, () => {
    const run = execaSync(process.execPath, ['--import', reportUsage, ...args], { reject: false, stdout: 'ignore' });
    if (run.exitCode !== expectedExit) throw new Error(run.message);
    const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(run.stderr);
    return { seconds: run.durationMs / 1000, cpu: (userCPUTime + systemCPUTime) / 1e6, megabytes: maxRSS / 1024 };
  });
  return runs.sort((a, b) => a.seconds - b.seconds)[0];
}

function measure(resources, nth, refreshed = false) {
  writeFileSync(files[0], planJson(resources));
  writeFileSync(files[1], planJson(resources, nth, refreshed));
  const { seconds, cpu, megabytes } = best([cli, 'diff', ...files, '--json'], 2);
  const parse = 'globalThis.plans = process.argv.slice(1).map((f) => JSON.parse(fs.readFileSync(f, "utf8")))';
  const round = (number) => Number(number.toFixed(2));
  return {
    resources,
    changed: resources / nth,
    'MB of candidate': Math.round(statSync(files[1]).size / 2 ** 20),
    seconds: round(seconds),
    'CPU seconds': round(cpu),
    'peak MB': Math.round(megabytes),
    'x JSON.parse': round(seconds / best(['-e', parse, ...files], 0).seconds),
  };
}

try {
  const rows = [
    measure(1000, 10),
    measure(10_000, 10),
    measure(1000, 1),
    measure(10_000, 1),
    measure(10_000, 10, true),
  ];
  console.table(rows);
  const growth = Math.max(rows[1].seconds / rows[0].seconds, rows[3].seconds / rows[2].seconds);
  console.log(`Ten times the resources take ${growth.toFixed(1)} times as long.`);
  if (growth > 12 || rows[1].seconds >= 2 || rows.some((row) => row['peak MB'] >= 600)) process.exitCode = 1;
} finally {
  rmSync(folder, { recursive: true });
}
