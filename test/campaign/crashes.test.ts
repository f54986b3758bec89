import { existsSync, readFileSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { execa, execaSync } from 'execa';
import { readDossier } from '../../activities/evidence/dossier.js';
import { EvidenceStore } from '../../activities/evidence/store.js';
import { withFileLock } from '../../activities/files/file-lock.js';
import { runCommand } from '../../activities/terraform/command.js';
import { findProgram } from '../../activities/toolchain/find-program.js';
import { holderOf } from '../../worker/process-lock.js';
import { backend, newBucket, startGateway } from '../support/backends.js';
import { type Estate, effect } from '../support/estate.js';
import { Campaign, CLI, Lab, until, upgrade } from '../support/lab.js';
import { kill, powerCut, processesUnder } from '../support/processes.js';
import { startMoto } from '../support/services.js';
import { withCliVersion } from '../support/toolchain.js';

const TOOLS = { providers: { random: ['3.1.0', '3.6.3', '3.9.0'] } };
let lab: Lab;
let moto: Awaited<ReturnType<typeof startMoto>>;
let gateway: Awaited<ReturnType<typeof startGateway>>;
beforeAll(async () => {
  moto = await startMoto();
  gateway = await startGateway(moto);
  lab = await Lab.open(TOOLS, { ...moto.env, ...gateway.env });
}, 600_000);
afterAll(async () => {
  powerCut(lab.home);
  gateway.stop();
  await Promise.all([lab.close(), moto.stop()]);
});

const PET = 'resource "random_pet" "name" {}\n';
const toRandom39 = (rest = {}) => upgrade('random', '3.9.0', 'dev', [], rest);

/** `first` is created, then `second` waits for `go`. */
const TWO_STEPS =
  effect('first') +
  effect(
    'second',
    'touch @OUTSIDE@/waiting && for _ in $(seq 3000); do [ -e @OUTSIDE@/go ] && break; sleep 0.1; done',
  ).replace('{', '{\n  depends_on = [terraform_data.first]');
const go = (estate: Estate) => writeFile(estate.outside('go'), '');

let buckets = 0;
async function estateOn(type: 'local' | 's3', pending = TWO_STEPS, engine = 'terraform') {
  const name = `bucket-${++buckets}`;
  const bucket = await newBucket(moto, name);
  const estate = await lab.estate(
    { random: '3.6.3' },
    { dev: PET + (type === 's3' ? backend('s3', bucket.settings) : '') },
    {},
    engine,
  );
  await estate.commit({ 'dev/pending.tf': pending });
  return { estate, bucket, hook: (hook: (request: string) => unknown) => gateway.hooks.set(name, hook) };
}

async function midApply(estate: Estate, within = lab) {
  const campaign = await within.start(estate, toRandom39({ engine: estate.engine }));
  await campaign.sendApproval();
  await until('the apply is half done', () => existsSync(estate.outside('waiting')));
  return campaign;
}

const workOf = ({ id }: Campaign) => join(lab.home, 'work', id);
const killIn = (campaign: Campaign, name: string) =>
  kill(processesUnder(workOf(campaign)).find((each) => each.name === name)!.pid);
const outcomes = async ({ tfwave, id }: Campaign) =>
  (await tfwave.show(id, 'dev')).applies.map(({ outcome }) => outcome);
const resolve = (campaign: Campaign, outcome: string) => campaign.decide('resolve', { stack: 'dev', outcome });
const record = (estate: Estate, name: string) => estate.terraform('dev', ['import', `terraform_data.${name}`, name]);

test.each(['SIGKILL', 'SIGINT'] as const)(
  'after a %s of the whole of `up`, an apply and a plan go on with no person',
  async (signal) => {
    await lab.cli(['down']);
    const up = execa(process.execPath, [CLI, 'up'], {
      env: lab.env,
      extendEnv: false,
      detached: true,
      reject: false,
      stdio: 'ignore',
    });
    await until('it is up', async () => (await holderOf(lab.home, 'up'))?.state === 'ready');
    const [applying, planning] = await Promise.all([estateOn('s3'), estateOn('s3', '')]);
    let [isPlanning, mayPlan] = [false, false];
    planning.hook(async (request) => {
      if (request !== 'GET state' || !(await planning.bucket.lock())) return;
      isPlanning = true;
      await until('the plan may go on', () => mayPlan);
    });
    const surveyed = new Campaign(lab.tfwave, `planning-${signal.toLowerCase()}`, planning.estate);
    await lab.tfwave.start(await surveyed.contractFile(toRandom39()), { id: surveyed.id });
    const campaign = await midApply(applying.estate);
    await until('the plan holds its lock', () => isPlanning);

    kill(-up.pid!, signal);
    if (signal === 'SIGINT')
      await until('it is stopping', async () => (await holderOf(lab.home, 'up'))?.state === 'stopping');
    mayPlan = true;
    expect(await up).toMatchObject(signal === 'SIGINT' ? { exitCode: 0 } : { signal });
    await until('the plan has ended', () => processesUnder(workOf(surveyed)).length === 0);
    expect(await planning.bucket.lock()).toBeNull();
    expect(await holderOf(lab.home, 'server')).toBeUndefined();

    // One apply ends while no worker runs. The other is still running when the next worker finds it.
    if (signal === 'SIGINT')
      await go(applying.estate).then(() => until('it is applied', async () => !(await applying.bucket.lock())));
    await lab.cli(['up', '--detach']);
    expect(await surveyed.wait()).toMatchObject({ waitingFor: 'approval', problems: [] });
    await go(applying.estate);
    expect((await campaign.wait()).waitingFor).toBe('merge');
    expect([applying.estate.effects(), await outcomes(campaign), await applying.bucket.lock()]).toEqual([
      ['first', 'second'],
      ['applied'],
      null,
    ]);
  },
);

test('a pause that meets the step of a dead worker holds, and the campaign lives on', async () => {
  const { estate, hook } = await estateOn('s3', '');
  let [isReading, mayRead] = [false, false];
  hook(() => {
    isReading = true;
    return until('the survey may go on', () => mayRead);
  });
  const campaign = new Campaign(lab.tfwave, 'orphaned', estate);
  await lab.tfwave.start(await campaign.contractFile(toRandom39()), { id: campaign.id });
  await until('the survey has begun', () => isReading);
  kill((await holderOf(lab.home, 'up'))!.pid!);
  mayRead = true;
  await Promise.all([lab.cli(['up', '--detach']), campaign.attempt('pause')]);

  await until('it is paused', async () => (await campaign.wait()).reason?.includes('Paused by'));
  expect((await campaign.decide('resume')).waitingFor).toBe('approval');
});

test('a Terraform killed on s3 pauses with what was in flight and the lock, and a new plan needs a new approval', async () => {
  const { estate, bucket } = await estateOn('s3');
  const campaign = await midApply(estate);
  const [{ digest }, lock] = [campaign.gate, await bucket.lock()];
  killIn(campaign, 'terraform');

  const { reason } = await campaign.wait();
  expect(reason).toContain('killed by SIGKILL');
  expect(reason).toContain(
    'In flight: terraform_data.second. Finished, but perhaps not in the state: terraform_data.first.',
  );
  expect(reason).toContain(`ID: ${lock.ID}`);
  expect(reason).toContain(lock.Who);
  expect(await campaign.attempt('resume')).toMatchObject({
    outcome: 'refused',
    message: expect.stringContaining('resolve'),
  });
  expect([await bucket.lock(), processesUnder(workOf(campaign))]).toEqual([lock, []]);

  // The state shows nothing of that apply, so the new plan is the very same, and would create `first` again.
  await estate.terraform('dev', ['force-unlock', '-force', lock.ID]);
  expect((await resolve(campaign, 'replan')).waitingFor).toBe('approval');
  expect(await campaign.attempt('approve', { digest })).toMatchObject({ outcome: 'refused' });
  expect(estate.effects()).toEqual(['first']);
});

test('a Terraform killed on local state is resolved as applied, which the second plan must bear out', async () => {
  const { estate } = await estateOn('local');
  const campaign = await midApply(estate);
  killIn(campaign, 'terraform');
  expect((await campaign.wait()).reason).toMatch(/In flight: terraform_data.second\..*Nobody holds the state lock/s);

  expect((await resolve(campaign, 'applied')).reason).toMatch(/second plan keeps changing: .*terraform_data.second/);
  await go(estate);
  await estate.apply('dev');
  await campaign.decide('resume');
  expect((await campaign.finish()).state).toBe('completed');
  expect([estate.effects(), await outcomes(campaign)]).toEqual([['first', 'second'], ['unknown']]);
});

test('the loss of the machine is an unknown outcome', async () => {
  const { estate } = await estateOn('local', TWO_STEPS, 'tofu');
  const campaign = await midApply(estate);
  powerCut(workOf(campaign));
  expect((await campaign.wait()).reason).toMatch(/no record of its end.*In flight: terraform_data.second\./s);

  await Promise.all([record(estate, 'first'), go(estate)]);
  await resolve(campaign, 'replan');
  expect((await campaign.finish()).state).toBe('completed');
  expect([estate.effects(), await outcomes(campaign)]).toEqual([
    ['first', 'second'],
    ['unknown', 'applied'],
  ]);
});

test('a Terraform that outlives its wrapper is waited for, and its errored.tfstate is kept', async () => {
  const { estate, hook } = await estateOn('s3');
  const campaign = await midApply(estate);
  killIn(campaign, 'runner');
  await campaign.send('pause');
  expect(await campaign.attempt('resolve', { stack: 'dev', outcome: 'replan' })).toMatchObject({ outcome: 'refused' });
  hook((request) => request === 'PUT state' && 'deny');
  await go(estate);
  await campaign.wait();
  const [{ problem }] = (await lab.tfwave.show(campaign.id, 'dev')).applies;
  expect(problem).toMatch(/no record of its end.*errored\.tfstate.*Nobody holds the state lock/s);
});

test('after a failed write of the backend, nothing is planned until errored.tfstate is pushed', async () => {
  const { estate, hook } = await estateOn('s3');
  const campaign = await midApply(estate);
  hook((request) => request === 'PUT state' && 'deny');
  await go(estate);
  const [path] = /\S+errored\.tfstate(?=\. Send it)/.exec((await campaign.wait()).reason!)!;
  expect(path.startsWith(join(lab.home, 'campaigns', campaign.id))).toBe(true);
  expect(readFileSync(path, 'utf8')).toContain('"second"');

  // A state that has moved on is no sign that it was pushed.
  hook(() => {});
  await record(estate, 'first');
  expect((await resolve(campaign, 'replan')).problems).toMatchObject([{ code: 'errored-state' }]);
  await estate.terraform('dev', ['state', 'push', '-force', path]);
  await campaign.decide('resume');
  expect((await campaign.finish()).state).toBe('completed');
  expect(estate.effects()).toEqual(['first', 'second']);
});

test('after a failed apply that locked the old provider out, resume plans the rest behind a new gate', async () => {
  const estate = await lab.estate(
    { random: '3.1.0' },
    { dev: 'resource "random_password" "admin" {\n  length = 16\n}\n' },
  );
  await estate.commit({ 'dev/pending.tf': effect('first') + effect('second', 'test -e @OUTSIDE@/go') });
  // Left by some apply of the past, it says nothing of this one.
  await estate.write({ 'dev/errored.tfstate': estate.state('dev') });
  const campaign = await lab.start(estate, toRandom39());
  const { digest } = campaign.gate;
  expect((await campaign.approve()).reason).toMatch(
    /The apply failed\..*terraform_data.second.*It had finished terraform_data.first\./s,
  );
  expect(await estate.plansClean('dev', ['-target=random_password.admin'])).toBe(false);

  await go(estate);
  expect((await campaign.decide('resume')).gate!.digest).not.toBe(digest);
  expect(estate.effects()).toEqual(['first']);
  expect((await campaign.finish()).state).toBe('completed');
  expect([estate.effects(), await outcomes(campaign)]).toEqual([
    ['first', 'second'],
    ['failed', 'applied'],
  ]);
});

test("a colleague's lock is waited for, in the survey and at the apply", async () => {
  const { estate, bucket } = await estateOn('s3', effect('only'));
  const campaign = new Campaign(lab.tfwave, 'locked', estate);
  const whileLocked = async (step: () => Promise<unknown>) => {
    const lock = { ID: 'colleague', Who: 'ci@example.com', Operation: 'OperationTypeApply' };
    await bucket.request('/state.tflock', {
      method: 'PUT',
      body: new Blob([JSON.stringify(lock)], { type: 'application/json' }),
    });
    await step();
    await until('it backs off', async () =>
      (await lab.tfwave.status(campaign.id)).stacks[0].retrying?.includes('ci@example.com'),
    );
    expect([await bucket.lock(), estate.effects()]).toEqual([lock, []]);
    await bucket.request('/state.tflock', { method: 'DELETE' });
    return campaign.wait();
  };
  const file = await campaign.contractFile(toRandom39());
  expect(await whileLocked(() => lab.tfwave.start(file, { id: campaign.id }))).toMatchObject({
    waitingFor: 'approval',
    problems: [],
  });
  expect((await whileLocked(() => campaign.sendApproval())).waitingFor).toBe('merge');
  expect([estate.effects(), await outcomes(campaign)]).toEqual([['only'], ['refused', 'applied']]);
});

test.each(['CLI', 'identity'])('another %s means a new survey, and the approval holds', async (what) => {
  const { estate } = await estateOn('local', effect('only'));
  const [bin, role] = [estate.outside('bin'), estate.outside('role')];
  const useCli = async (env: NodeJS.ProcessEnv) => {
    await rm(join(bin, 'terraform'), { force: true });
    await symlink(findProgram('terraform', env)!, join(bin, 'terraform'));
  };
  await mkdir(bin);
  await useCli(what === 'CLI' ? await withCliVersion(lab.env, 'terraform', '1.5.7') : lab.env);
  await writeFile(role, 'the-first-role');
  const stacks = [{ name: 'dev', env: { PATH: `${bin}:${lab.env.PATH}`, ROLE: { from_file: role } } }];
  const campaign = await lab.start(estate, toRandom39({ stacks }));

  await (what === 'CLI' ? useCli(lab.env) : writeFile(role, 'the-second-role'));
  expect((await campaign.approve()).waitingFor).toBe('merge');
  const { surveys, applies } = await readDossier(new EvidenceStore(lab.home, campaign.id), 'dev');
  expect(surveys).toHaveLength(2);
  expect(applies).toMatchObject([{ survey: surveys[1].id, outcome: 'applied' }]);
});

test('a git or a Terraform that is killed while it only reads is run again, and blamed for nothing', async () => {
  const bin = await mkdtemp(join(lab.folder, 'bin-'));
  // Each dies the first time that it is given one of these words.
  const diesOnce = (name: string, words: string) =>
    writeFile(
      join(bin, name),
      `#!/bin/sh\nfor word; do case $word in ${words}) mkdir "${bin}/died-$word" 2>/dev/null && kill -KILL $$;; esac; done\nexec '${findProgram(name, lab.env)}' "$@"\n`,
      { mode: 0o755 },
    );
  await Promise.all([diesOnce('git', 'merge-base'), diesOnce('terraform', 'version|plan')]);
  const own = await Lab.open(TOOLS, { PATH: `${bin}:${lab.env.PATH}` });
  try {
    const campaign = await midApply((await estateOn('local')).estate, own);
    // So the look at the lock, which is a plan, dies too.
    await rm(join(bin, 'died-plan'), { recursive: true });
    powerCut(join(own.home, 'work'));
    expect((await campaign.wait()).reason).toContain('Nobody holds the state lock');
    expect(campaign.each('verdict')).toEqual({ dev: 'clean' });
    expect(['merge-base', 'version', 'plan'].filter((word) => !existsSync(join(bin, `died-${word}`)))).toEqual([]);
  } finally {
    await own.close();
  }
});

const mayMount = (() => {
  const folder = execaSync('mktemp', ['-d']).stdout;
  const isMounted = !execaSync('mount', ['-t', 'tmpfs', 'tmpfs', folder], { reject: false }).failed;
  if (isMounted) execaSync('umount', [folder]);
  execaSync('rmdir', [folder]);
  return isMounted;
})();

async function onASmallDisk(
  work: (disk: { folder: string; fill: () => Promise<unknown>; free: () => Promise<void> }) => Promise<void>,
) {
  const folder = await mkdtemp(join(tmpdir(), 'tfwave-disk-'));
  await execa('mount', ['-t', 'tmpfs', '-o', 'size=200m', 'tmpfs', folder]);
  const filler = join(folder, 'filler');
  try {
    await work({
      folder,
      fill: () => execa('dd', ['if=/dev/zero', `of=${filler}`, 'bs=1M'], { reject: false }),
      free: () => rm(filler),
    });
  } finally {
    await execa('umount', ['--lazy', folder]);
    await rm(folder, { recursive: true });
  }
}

(mayMount ? describe : describe.skip)('on a full disk', () => {
  test('a local state is not touched before there is room, and one cut short mid-apply comes back', () =>
    onASmallDisk(async (disk) => {
      const path = join(disk.folder, 'dev.tfstate');
      const estate = await lab.estate({ random: '3.6.3' }, { dev: PET + backend('local', `path = "${path}"\n`) });
      // The state must grow by more than what is left of its last block.
      await estate.commit({
        'dev/pending.tf': TWO_STEPS.replace('depends_on', 'input = format("%9999s", "")\n  depends_on'),
      });
      const before = await readFile(path, 'utf8');
      const campaign = await lab.start(estate, toRandom39());
      await disk.fill();
      expect((await campaign.approve()).reason).toContain('Free some space');
      expect([await readFile(path, 'utf8'), estate.effects()]).toEqual([before, []]);

      await disk.free();
      await campaign.send('resume');
      await until('the apply is half done', () => existsSync(estate.outside('waiting')));
      await disk.fill();
      await go(estate);
      const { reason } = await campaign.wait();
      expect(reason).toMatch(/The state cannot be read now.*The state lock could not be looked at/);
      await disk.free();
      await rm(path);
      await estate.terraform('dev', ['state', 'push', /\S+errored\.tfstate(?=\. Send it)/.exec(reason!)![0]]);
      await resolve(campaign, 'applied');
      expect((await campaign.finish()).state).toBe('completed');
      expect([estate.effects(), await estate.plansClean('dev')]).toEqual([['first', 'second'], true]);
    }));

  test("a command's lost output is not taken for an empty answer", () =>
    onASmallDisk(async ({ folder, fill }) => {
      await fill();
      const invocation = { binary: 'terraform', args: ['version'], cwd: folder, env: lab.env };
      const signal = new AbortController().signal;
      const run = (lock: number) => runCommand(invocation, { scratch: join(folder, 'command'), lock, signal });
      await expect(withFileLock(join(folder, 'lock'), run)).rejects.toMatchObject({ code: 'disk-full' });
    }));

  test('a home that fills up during an apply loses nothing', () =>
    onASmallDisk(async (disk) => {
      const own = await Lab.open(TOOLS, { TFWAVE_HOME: join(disk.folder, 'home') });
      try {
        const { estate } = await estateOn('local');
        const campaign = await midApply(estate, own);
        await disk.fill();
        await go(estate);
        await until('the apply has ended', () => processesUnder(join(own.home, 'work')).length === 0);
        await until(
          'the worker has met the full disk',
          async () => (await own.tfwave.status(campaign.id).catch(() => undefined))?.stacks[0].retrying,
        );
        await disk.free();
        await campaign.wait();
        if (campaign.status.waitingFor === 'operator') await campaign.decide('resume');
        expect((await campaign.finish()).state).toBe('completed');
        expect([estate.effects(), await outcomes(campaign), await estate.plansClean('dev')]).toEqual([
          ['first', 'second'],
          ['applied'],
          true,
        ]);
      } finally {
        await own.close();
      }
    }));
});
