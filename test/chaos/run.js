// npm run chaos -- [--seed N] [--campaigns N]
import { parseArgs } from 'node:util';
import { execa } from 'execa';

const options = { seed: { type: 'string', default: '1' }, campaigns: { type: 'string', default: '102' } };
const { seed, campaigns } = parseArgs({ options }).values;
if (![seed, campaigns].every((value) => /^[1-9]\d{0,8}$/.test(value))) {
  console.error('--seed and --campaigns take a whole number from 1 up.');
  process.exit(2);
}
const { exitCode = 1 } = await execa('npm', ['run', '--silent', 'jest', '--', 'test/chaos'], {
  env: { CHAOS_SEED: seed, CHAOS_CAMPAIGNS: campaigns },
  stdio: 'inherit',
  reject: false,
});
process.exit(exitCode);
