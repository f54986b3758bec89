/* oxlint-disable jest/no-standalone-expect -- the rule does not know testOnLinux */
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { strToU8, zipSync } from 'fflate';
import { entryForRoot, lockEntry, readLockfile, withLockEntry } from '../../activities/hcl/lockfile.js';
import { lockConstraints, moveConstraints } from '../../activities/hcl/move-constraints.js';
import { resolveLockEntry } from '../../activities/terraform/lock-entry.js';
import { mirrorFlags } from '../../activities/terraform/provider-mirrors.js';
import { providerAddress } from '../../domain/provider-address.js';
import { LOCKFILE } from '../../domain/terraform/files.js';
import { calls, requires, writeTree } from '../hcl/write-tree.js';
import { toolchain } from '../support/toolchain.js';

// Elsewhere Go ignores SSL_CERT_FILE.
const testOnLinux = process.platform === 'linux' ? test : test.skip;

let tools;
beforeAll(async () => {
  tools = await toolchain({ providers: { random: ['3.6.3', '3.9.0'] } });
}, 600_000);

describe.each(['terraform', 'tofu'])('%s', (engine) => {
  const run = (cwd, env, ...args) => execa(engine, args, { cwd, env, extendEnv: false });
  const lockIn = (root) => readFileSync(join(root, LOCKFILE), 'utf8');
  const resolve = (tree, env, options) =>
    resolveLockEntry({
      binary: engine,
      engine,
      env,
      scratch: join(tree, 'scratch'),
      pluginCache: join(tree, 'cache'),
      current: [],
      ...options,
    });

  test('the spliced block is byte for byte what the engine writes, and the cache is warm', async () => {
    const tree = writeTree({
      'app/main.tf': `${requires('3.6.3', 'random')}${calls('../a', 'a')}${calls('../b', 'b')}`,
      'a/main.tf': requires('!= 3.7.0,~>3.6.0, >= 3', 'random'),
      'b/main.tf': requires('< 4, ~> 3, >= 3.0, > 3.0.0, <= 4.0', 'random'),
      'b/override.tf': `${requires('< 4, ~> 3, >= 3.0, > 3.0.0', 'random')}provider "random" {}`,
    });
    const app = join(tree, 'app');
    await run(app, tools.env, 'init');
    const old = lockIn(app);
    const provider = 'registry.terraform.io/hashicorp/random';
    const { entry, platforms } = await resolve(tree, tools.env, {
      provider,
      constraint: '>= 3.7, <= 3.9.0',
      current: await readLockfile(old),
    });
    expect(entry.version).toBe('3.9.0');
    expect(existsSync(join(tree, 'cache', entry.source, '3.9.0', platforms[0]))).toBe(true);

    const target = { tree, root: 'app', engine, provider };
    writeTree(
      Object.fromEntries(await moveConstraints({ ...target, version: '3.9.0', constraint: '~> 3.9.0, ~> 3.9, = 3.9' })),
      tree,
    );
    const spliced = await withLockEntry(old, entryForRoot(entry, await lockConstraints(target)));
    writeTree(
      {
        [LOCKFILE]: spliced,
        'no-mirror.tfrc': `provider_installation {\n filesystem_mirror { path = "${tree}/cache" }\n}`,
      },
      app,
    );
    await run(app, { ...tools.env, TF_CLI_CONFIG_FILE: join(app, 'no-mirror.tfrc') }, 'init', '-lockfile=readonly');
    await run(app, tools.env, 'validate');
    rmSync(join(app, LOCKFILE));
    await run(app, tools.env, 'init');
    expect(spliced).toBe(lockIn(app));
  });

  describe('platforms', () => {
    const source = providerAddress('acme/thing', engine);
    let tree, env, own, old;
    const lockOf = async (version, platforms) => {
      const root = writeTree({
        'a.tf': `terraform {\n required_providers {\n  thing = { source = "acme/thing", version = "${version}" }\n }\n}`,
      });
      await run(
        root,
        env,
        'providers',
        'lock',
        `-fs-mirror=${tree}/mirror`,
        ...platforms.map((each) => `-platform=${each}`),
      );
      return (await readLockfile(lockIn(root)))[0];
    };
    const thing = (options) =>
      resolve(tree, env, { provider: 'acme/thing', version: '2.0.0', current: [old], ...options });

    // Locking only hashes packages, so any bytes serve for the platforms that cannot run here.
    beforeAll(async () => {
      own = JSON.parse((await run('.', tools.env, 'version', '-json')).stdout).platform;
      const releases = {
        '1.0.0': [own, 'windows_amd64', 'darwin_amd64'],
        '2.0.0': [own, 'windows_amd64', 'darwin_amd64'],
        '3.0.0': [own],
      };
      const packages = Object.entries(releases).flatMap(([version, platforms]) =>
        platforms.map((each) => [
          `mirror/${source}/${version}/${each}/terraform-provider-thing_v${version}`,
          version + each,
        ]),
      );
      tree = writeTree({ ...Object.fromEntries(packages), 'empty/.keep': '' });
      const methods = ['empty', 'mirror'].map((name) => `  filesystem_mirror {\n    path = "${tree}/${name}"\n  }\n`);
      writeTree({ 'cli.tfrc': `provider_installation {\n${methods.join('')}}` }, tree);
      env = { ...tools.env, TF_CLI_CONFIG_FILE: join(tree, 'cli.tfrc') };
      old = await lockOf('1.0.0', [own, 'windows_amd64']);
    });

    test('those that the lockfile serves are kept', async () => {
      const { entry, platforms } = await thing({});
      expect(platforms).toEqual([own, 'windows_amd64']);
      expect(entryForRoot(entry, ['2.0.0'])).toEqual(await lockOf('2.0.0', platforms));
    });

    testOnLinux('those of a network mirror are kept too', async () => {
      const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(tree, name));
      const subject = ['-subj', '/CN=mirror', '-addext', 'subjectAltName=IP:127.0.0.1'];
      await execa('openssl', [
        'req',
        '-x509',
        '-newkey',
        'rsa:2048',
        '-nodes',
        '-keyout',
        key,
        '-out',
        cert,
        ...subject,
      ]);
      const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (request, response) => {
        const [, version, platform] = /([\d.]+?)(?:\.json|-(\w+)\.zip)$/.exec(request.url) ?? [];
        if (platform) {
          response.end(zipSync({ [`terraform-provider-thing_v${version}`]: strToU8(version + platform) }));
          return;
        }
        const archives = Object.fromEntries(
          [own, 'windows_amd64'].map((each) => [each, { url: `${version}-${each}.zip` }]),
        );
        response.setHeader('content-type', 'application/json');
        response.end(JSON.stringify(version ? { archives } : { versions: { '1.0.0': {}, '2.0.0': {} } }));
      });
      await once(server.listen(0, '127.0.0.1'), 'listening');
      try {
        const url = `https://127.0.0.1:${server.address().port}/`;
        const home = writeTree({ 'cli.tfrc': `provider_installation {\n network_mirror { url = "${url}" }\n}` });
        const remote = { ...env, TF_CLI_CONFIG_FILE: join(home, 'cli.tfrc'), SSL_CERT_FILE: cert };
        const { entry } = await resolve(home, remote, { provider: 'acme/thing', constraint: '~> 2.0', current: [old] });
        expect(entry.hashes).toEqual(expect.arrayContaining((await lockOf('2.0.0', [own, 'windows_amd64'])).hashes));
        expect(existsSync(join(home, 'cache', source, '2.0.0', own, 'terraform-provider-thing_v2.0.0'))).toBe(true);
      } finally {
        server.close();
      }
    });

    test('stated ones replace them', async () => {
      const { entry } = await thing({ platforms: ['darwin_amd64'] });
      expect(entry.hashes).toEqual((await lockOf('2.0.0', [own, 'darwin_amd64'])).hashes);
    });

    test('none is dropped in silence', async () => {
      const refused = (code) => ({ code, next: expect.stringContaining('change.platforms') });
      await expect(thing({ version: '3.0.0' })).rejects.toMatchObject(refused('platform-unavailable'));
      const plus = (...hashes) => ({ current: [lockEntry({ ...old, hashes: [...old.hashes, ...hashes] })] });
      await expect(thing(plus('h1:other'))).rejects.toMatchObject(refused('platform-unknown'));
      await expect(thing(plus('zh:a', 'zh:b', 'zh:c'))).rejects.toMatchObject(refused('platform-unknown'));
    });

    test.each([
      [{ version: '9.0.0' }, 'no-such-version'],
      [{ version: undefined, constraint: '~> 9.0' }, 'no-such-version'],
      [{ constraint: '~> 3.0' }, 'constraint-excludes-version'],
      [{ provider: 'acme/thnig' }, 'provider-unavailable'],
    ])('%j is %s', async (options, code) => {
      await expect(thing(options)).rejects.toMatchObject({ code });
    });
  });
});

describe('the CLI configuration', () => {
  const flags = (source, files) =>
    mirrorFlags(providerAddress(source, 'terraform'), 'terraform', { HOME: writeTree(files) });
  const config = {
    '.terraformrc': `provider_installation {
      dev_overrides {
        "acme/dev" = "/src/dev"
      }
      network_mirror {
        url     = "https://mirror.example.com/"
        include = ["hashicorp/*"]
      }
      direct {
        exclude = ["registry.terraform.io/hashicorp/*"]
      }
    }`,
  };

  test('decides which mirrors serve, and whether the registry may', async () => {
    expect(await flags('hashicorp/aws', config)).toEqual([['-net-mirror=https://mirror.example.com/']]);
    expect(await flags('acme/thing', config)).toEqual([[]]);
    expect(await flags('acme/thing', {})).toEqual([[]]);
    expect(await flags('acme/thing', { '.terraform.d/plugins/registry.terraform.io/acme/thing/1.0.0/x': '' })).toEqual([
      [expect.stringMatching(/^-fs-mirror=.*\.terraform\.d\/plugins$/)],
    ]);
  });

  test('may not override the provider', async () => {
    await expect(flags('acme/dev', config)).rejects.toThrow('dev_overrides');
  });
});
