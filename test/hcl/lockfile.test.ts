import { expect, test } from '@jest/globals';
import { lockEntry, movedProviders, readLockfile, withLockEntry } from '../../activities/hcl/lockfile.js';

const entry = (name, version = '1.0.0', hashes = ['h1:a'], host = 'registry.terraform.io') =>
  lockEntry({ source: `${host}/hashicorp/${name}`, version, constraints: '>= 1.0.0', hashes });
const file = (...entries) => `# Maintained automatically.\n\n${entries.map(({ text }) => text).join('\n\n')}\n`;
const [aws, random, tls] = ['aws', 'random', 'tls'].map((name) => entry(name));

test.each([
  ['LF', (text) => text],
  ['CRLF and a BOM', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
])('reads, replaces and inserts with %s', async (_, saved) => {
  expect(await readLockfile(saved(file(aws, tls)))).toEqual([aws, tls]);
  const newer = entry('aws', '2.0.0', ['h1:b', 'zh:c']);
  expect(await withLockEntry(saved(file(aws, tls)), newer)).toBe(saved(file(newer, tls)));
  expect(await withLockEntry(saved(file(aws, tls)), random)).toBe(saved(file(aws, random, tls)));
  expect(await withLockEntry(saved(file(aws)), tls)).toBe(saved(file(aws, tls)));
});

test("replaces the block that names the other engine's registry", async () => {
  const forTofu = entry('aws', '2.0.0', ['h1:b'], 'registry.opentofu.org');
  expect(await withLockEntry(file(aws, tls), forTofu)).toBe(file(forTofu, tls));
});

test.each([
  [file(aws).replace('  version', '<<<<<<< HEAD\n  version'), /a\/lock:\d+: this is not valid HCL/],
  [file(aws, aws), /a\/lock:11: .* locked twice/],
  ['provider "a/b/c" {}', /a\/lock:1: .* no version/],
])('refuses broken lockfile %#', async (text, message) => {
  await expect(readLockfile(text, 'a/lock')).rejects.toThrow(message);
});

test.each([
  ['the target', [entry('aws', '2.0.0'), tls], []],
  ['an added hash', [aws, entry('tls', '1.0.0', ['h1:a', 'h1:b'])], []],
  ['new constraints', [aws, lockEntry({ ...tls, constraints: '1.0.0' })], []],
  ["tofu's host", [aws, entry('tls', '1.0.0', ['h1:t'], 'registry.opentofu.org')], []],
  ['a version', [aws, entry('tls', '1.0.1')], [tls.source]],
  ['a lost hash', [aws, entry('tls', '1.0.0', ['h1:b'])], [tls.source]],
  ['one gone and one come', [aws, random], [random.source, tls.source]],
])('what moved with %s', (_, after, moved) => {
  expect(movedProviders([aws, tls], after, 'hashicorp/aws')).toEqual(moved);
});
