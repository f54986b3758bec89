import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { cp, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { Estate } from '../support/estate.js';
import { Lab, upgrade } from '../support/lab.js';

const FOLDER = join(import.meta.dirname, '../cases');
const read = (name: string) => ({ name, ...JSON.parse(readFileSync(join(FOLDER, name, 'case.json'), 'utf8')) });

// One of each kind, to keep the suite short. ALL_CASES=1 runs every case of a small provider.
const USUAL =
  /^(local-drift-masks-replace|null-always-replace-noise|random-moved-(hides-replace|removed-import)|random-prevent-destroy-plan-error|tls-max-path-length-replace)$/;
const cases = readdirSync(FOLDER)
  .filter((name) => existsSync(join(FOLDER, name, 'case.json')) && (process.env.ALL_CASES || USUAL.test(name)))
  .map(read)
  .filter(({ provider, cli }) => provider !== 'hashicorp/aws' && !cli);

// It serves the case of the http provider, in place of the bucket that its prepare.sh fills.
const release = createServer((_, response) =>
  response.writeHead(200, { 'content-type': 'text/plain', 'x-request-id': randomUUID() }).end('1.2.3'),
);

let lab: Lab;
beforeAll(async () => {
  const providers: Record<string, string[]> = {};
  for (const { provider, from, to } of cases) (providers[provider.split('/')[1]] ??= []).push(from, to);
  await once(release.listen(0, '127.0.0.1'), 'listening');
  lab = await Lab.open({ providers }, { TF_VAR_endpoint: `http://127.0.0.1:${release.address()['port']}` });
}, 600_000);
afterAll(() => lab.close().finally(() => release.close()));

async function estateOf(name: string) {
  const source = join(FOLDER, name);
  const estate = await Estate.create(lab.folder, lab.env, {});
  const root = join(estate.path, 'stack');
  const take = (path: string) => existsSync(join(source, path)) && cp(join(source, path), join(root, 'main.tf'));
  const hook = (script: string) => existsSync(join(source, script)) && execa('bash', ['-eu', script], { cwd: root });
  await cp(source, root, { recursive: true, filter: (path) => !/\.json$|\/(initial|candidate)$/.test(path) });
  if (!read(name).needsMoto) await hook('prepare.sh');
  await take('initial/main.tf');
  await estate.apply('stack');
  await estate.terraform('stack', ['apply', '-refresh-only', '-auto-approve']);
  await take('main.tf');
  await hook('drift.sh');
  await rm(join(root, '.terraform'), { recursive: true });
  await estate.commit();
  await estate.git('switch', '--create', 'fixes');
  await take('candidate/main.tf');
  await estate.commit();
  await estate.git('switch', 'main');
  return estate;
}

test.each(cases)(
  '$name gives its verdict, origins and return path in a live campaign',
  async ({ name, provider, to, truth }) => {
    const campaign = await lab.start(
      await estateOf(name),
      upgrade(provider.split('/')[1], to, 'stack', [], { change: { fixes: 'fixes' } }),
    );
    const { survey, verdict, returnPath } = await lab.tfwave.show(campaign.id, 'stack');
    const changesRemotely = truth.changes.some(({ action }) =>
      ['create', 'update', 'replace', 'delete'].includes(action),
    );
    const expected = truth.failsAt
      ? null
      : truth.oldProviderReadsNewState
        ? 'open'
        : changesRemotely
          ? 'none'
          : 'restore';
    expect({ verdict, returnPath }).toEqual({
      verdict: expected === 'none' ? 'block' : truth.verdict,
      returnPath: expected,
    });
    const origins = (changes) =>
      Object.fromEntries(changes.map(({ address, action, origin, cause }) => [address, [action, origin ?? cause]]));
    expect(origins(survey?.comparison?.changes ?? [])).toEqual(origins(truth.changes));

    // Whatever was predicted of the way back must hold on the real state, and only a diff that comes back may stop it.
    const after = truth.failsAt ? campaign.status : await campaign.approve();
    expect(after.stacks[0].returnPath).toBe(expected);
    const keepsChanging = !truth.converges && truth.changes.some(({ cause }) => cause !== 'drift');
    expect(after.stacks[0].state).toBe(truth.failsAt ? 'survey-failed' : keepsChanging ? 'not-converged' : 'verified');
  },
);
