import type { Contract } from '../../domain/contract/schema.js';
import { targetsOf } from '../../domain/contract/targets.js';
import { sameProvider } from '../../domain/provider-address.js';
import { isConfiguration } from '../../domain/terraform/files.js';
import type { Frozen } from '../evidence/frozen.js';
import { fewAtATime } from '../files/file-sources.js';
import { type Fix, readFixes } from '../git/fixes.js';
import { git, gitBytes } from '../git/git.js';
import { edited } from '../hcl/edits.js';
import { factsOf } from '../hcl/file-facts.js';
import { generatorOf } from '../hcl/move-constraints.js';
import { providersOf } from '../hcl/read-module.js';
import { treeOf } from '../workspace/trees.js';

type Source = Pick<Frozen, 'id' | 'repository' | 'commit' | 'fixesCommit' | 'contract'>;

/** An amendment's fixes count from where they leave the base branch now. Earlier ones that have landed stay on record. */
export async function fixesOf(home: string, source: Source, earlier?: Frozen): Promise<Fix[]> {
  const { repository, commit, fixesCommit, contract } = source;
  if (earlier && earlier.fixesCommit === fixesCommit) return earlier.fixes;
  const fixes = fixesCommit === undefined ? [] : await freezeFixes(repository, commit, fixesCommit, contract);
  if (!earlier) return fixes;
  const { changed } = await treeOf(home, earlier, commit, 'baseline');
  const isCovered = (old: Fix) => fixes.some(({ path, from }) => path === old.path && from?.id === old.from?.id);
  const landed = earlier.fixes.filter((old) => changed.includes(old.path) && !isCovered(old));
  return [...landed.map((old) => ({ ...old, landed: true })), ...fixes];
}

/**
 * The fixes, less their edits to the constraints that the campaign itself moves. A Renovate or Dependabot branch pins
 * the new version everywhere at once, which in a shared module would cut off the roots of later waves.
 */
async function freezeFixes(repository: string, base: string, fixesCommit: string, contract: Contract): Promise<Fix[]> {
  const fixes = await fewAtATime.map(await readFixes(repository, base, fixesCommit), async (fix): Promise<Fix> => {
    const { path, from, to } = fix;
    if (!from || !to || !isConfiguration(path)) return fix;
    const [before, after] = await Promise.all([from, to].map(({ id }) => pinsIn(repository, path, id, contract)));
    // The constraint in a generated file can move only through the fixes.
    if (!before || !after || generatorOf(after.file) || before.pins.length !== after.pins.length) return fix;
    const edits = after.pins.map(({ file, at }, index) => ({ file, at, text: before.pins[index]?.text ?? '' }));
    const text = edited(edits).get(path);
    if (text === undefined || text === after.file.text) return fix;
    return { ...fix, to: { ...to, id: await git(repository, ['hash-object', '--stdin'], { input: text }), text } };
  });
  return fixes.filter(({ from, to }) => from?.id !== to?.id || from?.mode !== to?.mode);
}

async function pinsIn(repository: string, path: string, blob: string, contract: Contract) {
  const text = (await gitBytes(repository, ['cat-file', 'blob', blob])).toString();
  const file = { path, text, facts: await factsOf(path, text) };
  const isMoved = (source: string) => targetsOf(contract).some(({ provider }) => sameProvider(provider, source));
  return { file, pins: providersOf([file], contract.engine).pins.filter(({ source }) => isMoved(source)) };
}
