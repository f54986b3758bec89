import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { writeFiles } from '../../activities/files/file-sources.js';
import { hasCaughtUp } from '../../client/caught-up.js';

const source = (name: string) => `registry.terraform.io/hashicorp/${name}`;
const locked = (versions: Record<string, string>) => ({
  'app/.terraform.lock.hcl': Object.entries(versions)
    .map(([name, version]) => `provider "${source(name)}" {\n  version = "${version}"\n}\n`)
    .join(''),
});
const coupled = { providers: ['google', 'google-beta'].map((name) => ({ source: source(name), version: '7.2.0' })) };
const cli = { cli: '1.15.5', providers: [] };

test.each([
  ['no lockfile', coupled, {}, false],
  ['a later version', coupled, locked({ google: '7.10.0' }), true],
  ['only the second provider', coupled, locked({ 'google-beta': '7.2.0' }), true],
  ['one provider behind', coupled, locked({ google: '7.2.0', 'google-beta': '6.0.0' }), false],
  ['its own new pin', cli, { '.terraform-version': '1.5.7', 'app/.terraform-version': '1.15.5' }, true],
  ['an old pin above it', cli, { '.terraform-version': '1.5.7' }, false],
  ['no pin', cli, {}, false],
])('a checkout with %s', async (_, candidate, files, expected) => {
  const tree = await mkdtemp(join(tmpdir(), 'tfwave-test-'));
  await writeFiles(
    tree,
    Object.entries(files).map(([path, text]) => [path, { text }]),
  );
  const result = await hasCaughtUp(tree, 'app', { candidate, engine: 'terraform' });
  await rm(tree, { recursive: true });
  expect(result).toBe(expected);
});
