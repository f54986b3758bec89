import { afterAll, beforeAll, expect, test } from '@jest/globals';
import pLimit from 'p-limit';
import { ensureRunning } from '../../worker/launch.js';
import { readSettings } from '../../worker/settings.js';
import { backend, newBucket, newDatabase } from '../support/backends.js';
import { Campaign, Lab, upgrade } from '../support/lab.js';
import { powerCut } from '../support/processes.js';
import { startMoto, startPostgres } from '../support/services.js';
import { Killer } from './killer.js';
import { People } from './people.js';
import { EFFECTS, pendingEffects, Subject } from './subject.js';
import { randomFrom, Tally } from './tally.js';

// `npm run chaos` sets these. Without them this is the short form.
const SEED = Number(process.env.CHAOS_SEED ?? 1);
const CAMPAIGNS = Number(process.env.CHAOS_CAMPAIGNS ?? 3);
const IS_SHORT = CAMPAIGNS < 10;
/** Many at once, so that one outage finds campaigns at every step, and their recoveries overlap. */
const AT_ONCE = 20;
const LONGEST_CAMPAIGN_MS = IS_SHORT ? 300_000 : 900_000;
const BACKENDS = ['local', 's3', 'pg'];

let lab: Lab;
let moto: Awaited<ReturnType<typeof startMoto>>;
let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  [moto, postgres] = await Promise.all([startMoto(), startPostgres()]);
  lab = await Lab.open({ providers: { random: ['3.6.3', '3.9.0'] } }, { ...moto.env, TFWAVE_PARALLEL: '6' });
}, 600_000);
afterAll(async () => {
  powerCut(lab.home);
  await Promise.all([lab.close(), moto.stop(), postgres.stop()]);
});

async function prepare(index: number) {
  const random = randomFrom(SEED, `campaign ${index}`);
  const type = BACKENDS[index % BACKENDS.length];
  const engine = random() < 0.25 ? 'tofu' : 'terraform';
  const names = random() < 0.1 && !IS_SHORT ? ['dev', 'prod'] : ['dev'];
  const [roots, buckets] = [{}, {}];
  for (const name of names) {
    if (type === 's3') buckets[name] = await newBucket(moto, `${name}-${index}`);
    const store = type === 'pg' ? await newDatabase(postgres, `${name}_${index}`) : buckets[name];
    roots[name] = `resource "random_pet" "name" {}\n${store ? backend(type, store.settings) : ''}`;
  }
  const estate = await lab.estate({ random: '3.6.3' }, roots, {}, engine);
  const subjects = names.map((name) => new Subject(estate, name, buckets[name]));
  for (const subject of subjects) subject.original = await subject.state();
  await estate.commit(
    Object.fromEntries(names.map((name) => [`${name}/pending.tf`, pendingEffects(name, () => random().toFixed(2))])),
  );
  const contract = upgrade('random', '3.9.0', 'dev', names.slice(1), { engine });
  return {
    type,
    engine,
    subjects,
    contract,
    campaign: new Campaign(lab.tfwave, `chaos-${index}`, estate),
    patient: !IS_SHORT && random() < 0.3,
  };
}

async function audit(subject: Subject) {
  expect(subject.effects).toEqual(EFFECTS.map((name) => `${name} approved`));
  expect(subject.estate.locked(subject.name, 'random')).toBe('3.9.0');
  // This also fails on a lock that was left behind.
  expect(await subject.estate.plansClean(subject.name)).toBe(true);
  const { lineage, instances } = await subject.state();
  expect([lineage, instances.name?.attributes.id]).toEqual([
    subject.original.lineage,
    subject.original.instances.name.attributes.id,
  ]);
}

test(
  `${CAMPAIGNS} campaigns under random kills apply everything once, with approval, and lose no state (seed ${SEED})`,
  async () => {
    const tally = new Tally();
    const killer = new Killer(lab, SEED, tally);
    const done = new AbortController();
    await ensureRunning(readSettings(lab.env));

    const oneCampaign = async (index: number) => {
      const { type, engine, subjects, contract, campaign, patient } = await prepare(index);
      try {
        const deadline = Date.now() + LONGEST_CAMPAIGN_MS;
        await new People(campaign, subjects, { home: lab.home, killer, tally, deadline, patient }).seeThrough(contract);
        for (const subject of subjects) await audit(subject);
        tally.count(`completed on ${type}`);
        tally.count(`completed with ${engine}`);
        if (!IS_SHORT) process.stderr.write(`${campaign.id} completed\n`);
      } catch (error) {
        tally.violation(`${campaign.id} (${engine}, ${type}): ${String(error)}`);
      }
      tally.count('stacks', subjects.length);
      tally.count('side effects', subjects.flatMap(({ effects }) => effects).length);
    };
    const campaigns = pLimit(AT_ONCE).map([...Array(CAMPAIGNS).keys()], oneCampaign);
    await Promise.all([
      campaigns.finally(() => done.abort()),
      killer.causeOutages(IS_SHORT ? 3 : 30, done.signal),
      killer.killCommands(done.signal),
    ]);

    if (process.env.CHAOS_SEED) process.stdout.write(`\n${tally.toString()}\n`);
    expect(tally.violations).toEqual([]);
    expect(tally.counts['side effects']).toBe(tally.counts.stacks * EFFECTS.length);
    expect(Object.keys(tally.counts).filter((what) => what.startsWith('outage'))).not.toEqual([]);
  },
  (Math.ceil(CAMPAIGNS / AT_ONCE) + 1) * LONGEST_CAMPAIGN_MS,
);
