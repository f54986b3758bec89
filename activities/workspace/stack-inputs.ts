import { posix } from 'node:path';
import type { Stack } from '../../domain/contract/resolve-stacks.js';
import { foldersAbove, isConfiguration, isLockfile } from '../../domain/terraform/files.js';
import { isCliPin } from '../hcl/cli-pins.js';
import type { RootConfig } from '../hcl/read-root.js';

/** The root, and the paths outside it that the stack may read. */
export function readsOf(stack: Stack, { reach }: RootConfig): string[] {
  const settings = stack.backendConfig.filter((entry) => !entry.includes('='));
  return [...new Set([stack.root, ...reach, ...settings.map((file) => posix.join(stack.root, file))])];
}

/** Whether a file is among the stack's inputs. The code of another root is not, even in a folder that the stack reads. */
export function inputTest(stack: Stack, config: RootConfig, allRoots: Set<string>): (path: string) => boolean {
  const reads = new Set(readsOf(stack, config));
  const own = new Set([stack.root, ...config.modules]);
  return (path) => {
    if (reads.has(path)) return true;
    const folders = foldersAbove(path);
    const [folder = '.'] = folders;
    const isOthersCode =
      allRoots.has(folder) && !own.has(folder) && (isConfiguration(path) || isLockfile(path) || isCliPin(path));
    return !isOthersCode && folders.some((each) => reads.has(each));
  };
}
