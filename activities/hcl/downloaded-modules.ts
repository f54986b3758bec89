import { readFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { z } from 'zod';
import type { Engine } from '../../domain/provider-address.js';
import { withoutCredentials } from '../../domain/url-credentials.js';
import { type Module, readModule } from './read-module.js';
import { ifAbsent } from './tree-paths.js';

const manifestSchema = z.object({
  Modules: z
    .array(z.object({ Key: z.string(), Source: z.string(), Version: z.string().optional(), Dir: z.string() }))
    .nullish(),
});

export interface DownloadedModule {
  name: string;
  source: string;
  version: string | undefined;
  remote: boolean;
  module: Module;
}

/** The modules that `init` or `get` recorded for the root, those of its tests included. */
export async function downloadedModules(tree: string, root: string, engine: Engine): Promise<DownloadedModule[]> {
  const text = await readFile(join(tree, root, '.terraform/modules/modules.json'), 'utf8').catch(ifAbsent('{}'));
  const modules: DownloadedModule[] = [];
  for (const { Key, Source, Version, Dir } of manifestSchema.parse(JSON.parse(text)).Modules ?? []) {
    if (Key === '') continue;
    modules.push({
      name: `module.${Key.replaceAll('.', '.module.')}`,
      source: withoutCredentials(Source),
      version: Version,
      remote: Dir.startsWith('.terraform/'),
      module: await readModule(tree, posix.relative(tree, posix.resolve(tree, root, Dir)) || '.', engine),
    });
  }
  return modules;
}
