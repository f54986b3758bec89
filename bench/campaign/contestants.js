// Each contestant sets its copy of the fleet up, untimed, and returns the work that is timed.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import pLimit from 'p-limit';
import { versionsFile } from './fleets.js';

const CLI = fileURLToPath(new URL('../../dist/client/cli/main.js', import.meta.url));

const SURVEY = (plan) => [['validate'], ['plan', `-out=${plan}`], ['show', '-json', plan]];
const BASELINE = [['init'], ...SURVEY('baseline.tfplan')];
const CANDIDATE = (mirror) => [
  ['init', '-upgrade'],
  ['providers', 'lock', `-fs-mirror=${mirror}`],
  ...SURVEY('candidate.tfplan'),
];
const ROLLOUT = [
  ['apply', 'candidate.tfplan'],
  ['plan', '-detailed-exitcode'],
];

const bump = (root, { provider, to }) => writeFile(join(root, 'versions.tf'), versionsFile(provider, to));

function script({ folder, names, fleet, env, mirror, width }) {
  const inEach = (stacks, work) => pLimit(width).map(stacks, (name) => work(join(folder, name)));
  const run = async (cwd, commands) => {
    for (const args of commands) await execa('terraform', args, { cwd, env, extendEnv: false, stdout: 'ignore' });
  };
  return async () => {
    await inEach(names, async (root) => {
      await run(root, BASELINE);
      await bump(root, fleet);
      await run(root, CANDIDATE(mirror));
    });
    for (const wave of [names.slice(0, 1), names.slice(1)]) await inEach(wave, (root) => run(root, ROLLOUT));
  };
}

async function terragrunt({ folder, names, fleet, env, mirror, width }) {
  const unit = `remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "\${get_terragrunt_dir()}/terraform.tfstate" }
}
terraform {
  exclude_from_copy = ["terraform.tfstate*"]
}
`;
  for (const name of names) await writeFile(join(folder, name, 'terragrunt.hcl'), unit);
  const options = {
    cwd: folder,
    env: { ...env, TG_TF_PATH: 'terraform', TG_NON_INTERACTIVE: 'true' },
    extendEnv: false,
    stdout: 'ignore',
  };
  const run = async (commands, filter = []) => {
    for (const args of commands)
      await execa('terragrunt', ['run', '--all', `--parallelism=${width}`, ...filter, '--', ...args], options);
  };
  return async () => {
    await run(BASELINE);
    for (const name of names) await bump(join(folder, name), fleet);
    await run(CANDIDATE(mirror));
    for (const filter of [`./${names[0]}`, `!./${names[0]}`]) await run(ROLLOUT, [`--filter=${filter}`]);
  };
}

/** From a cold home: the launch of the server is timed too. */
async function tfwave({ folder, names, fleet, env, onEnd }) {
  const identity = ['-c', 'user.name=Operator', '-c', 'user.email=ops@example.com'];
  const git = (...args) => execa('git', [...identity, ...args], { cwd: folder });
  const change = {
    provider: `hashicorp/${fleet.provider}`,
    candidate_constraint: fleet.to,
    canary_stack: names[0],
    production_stacks: 'stack-*',
  };
  await writeFile(join(folder, 'campaign.yaml'), JSON.stringify({ change }));
  for (const args of [['init'], ['add', '--all'], ['commit', '--message=Fleet']]) await git(...args);
  const options = { cwd: folder, env: { ...env, TFWAVE_HOME: `${folder}-home` }, extendEnv: false };
  const cli = async (...args) => JSON.parse((await execa(process.execPath, [CLI, ...args, '--json'], options)).stdout);
  onEnd(() => cli('down'));
  return async () => {
    let status = await cli('start', 'campaign.yaml', '--id', 'bench');
    while (status.state !== 'completed') {
      const { gate, branch, waitingFor, reason } = status;
      if (waitingFor === 'merge') {
        await git('merge', branch);
        await cli('resume', 'bench');
      } else if (waitingFor === 'approval') {
        if (gate.unexplained.length > 0)
          await cli('explain', 'bench', ...gate.unexplained, '--reason', 'The pending update');
        await cli('approve', 'bench', '--digest', gate.digest);
      } else throw new Error(`The campaign stopped: ${reason}`);
      status = await cli('status', 'bench', '--wait');
    }
  };
}

export const PEERS = ['script', 'terragrunt'];

export const CONTESTANTS = {
  script,
  terragrunt,
  'script-tuned': (field) => script({ ...field, env: { ...field.env, GOGC: '800', GOMEMLIMIT: '1500MiB' } }),
  tfwave,
};
