import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from '@jest/globals';

const trees: string[] = [];
afterAll(() => {
  for (const tree of trees) rmSync(tree, { recursive: true, force: true });
});

/** Writes files, and symlinks given as `{ link }`, into a directory that lasts for the test file. */
export function writeTree(files: Record<string, string | { link: string }>, tree?: string): string {
  const top = tree ?? mkdtempSync(join(tmpdir(), 'tfwave-tree-'));
  trees.push(top);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(top, path)), { recursive: true });
    if (typeof content === 'string') writeFileSync(join(top, path), content);
    else symlinkSync(content.link, join(top, path));
  }
  return top;
}

export const requires = (version: string, name = 'aws') =>
  `terraform {\n  required_providers {\n    ${name} = { source = "hashicorp/${name}", version = "${version}" }\n  }\n}\n`;

export const calls = (source: string, name = 'm') => `module "${name}" {\n  source = "${source}"\n}\n`;
