import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Doubt, StackShape } from '../../domain/proposal/findings.js';
import { grouped } from '../../domain/proposal/grouped.js';
import { SAMPLE, stackShapes } from '../../domain/proposal/stack-shapes.js';
import { foldersAbove } from '../../domain/terraform/files.js';
import { foldersIn } from '../files/folders-in.js';
import { ifAbsent } from '../hcl/tree-paths.js';
import { localStateIn, stateFileOf } from '../workspace/backend.js';
import { type RootCode, textIn, valuesIn } from './root-code.js';
import { isAutomaticVarFile } from './state-reads.js';

const VAR_FILE = /\.tfvars(\.json)?$/;
const MAYBE_BACKEND = /\.(tfbackend|backend|hcl|conf|config|cfg)$/;
const NOT_SETTINGS = /(^|\/)(\.[^/]*|terragrunt\.hcl|[^/]*\.(tftest|tofutest|tfmock|pkr|pkrvars|nomad)\.hcl)$/;
const STATE_SETTINGS = [
  'key',
  'bucket',
  'prefix',
  'path',
  'storage_account_name',
  'container_name',
  'conn_str',
  'schema_name',
  'address',
];
const REQUIRED_SETTINGS: Record<string, string[]> = {
  s3: ['bucket', 'key'],
  gcs: ['bucket'],
  azurerm: ['storage_account_name', 'container_name', 'key'],
};

export const SETTINGS_PATHSPECS = ['*.tfvars', '*.tfvars.json', '*backend*'];

/**
 * Each root's variables and backend files, relative to it. A file belongs to the nearest directory of code above it,
 * or, as with `src/` beside `envs/`, to the only root in its part of the tree.
 */
export function settingsFilesByRoot(files: string[], roots: string[], codeDirectories: Set<string>) {
  const below = grouped(roots, (root) => foldersAbove(root));
  const ownerOf = (file: string): string[] => {
    for (const directory of foldersAbove(file)) {
      if (codeDirectories.has(directory)) return [directory];
      const near = below.get(directory);
      if (near) return near.length === 1 ? near : [];
    }
    return [];
  };
  const settings = files.filter(
    (file) => (VAR_FILE.test(file) || MAYBE_BACKEND.test(file)) && !NOT_SETTINGS.test(file),
  );
  const owned = grouped(settings, ownerOf);
  return (root: string): string[] =>
    (owned.get(root) ?? [])
      .map((file) => posix.relative(root, file))
      .filter((file) => (file.includes('/') || !isAutomaticVarFile(file)) && !/(^|\/)(tests|fixtures)\//.test(file));
}

export interface RootStacks {
  shapes: (StackShape & { stateAbsent: boolean })[];
  doubts: Doubt[];
  hasLocalState: boolean;
}

export async function stacksOf(tree: string, root: string, code: RootCode, files: string[]): Promise<RootStacks> {
  // Terragrunt hands a unit its variables and backend.
  if (code.unit) {
    return {
      shapes: [{ label: '', varFiles: [], backendConfig: [], stateAbsent: false }],
      doubts: [],
      hasLocalState: false,
    };
  }
  const { backend } = code;
  const backendFiles = new Set<string>();
  for (const file of backend ? files : []) {
    if (VAR_FILE.test(file) && !/backend|state/i.test(file)) continue;
    const values = await valuesIn(tree, posix.join(root, file));
    if (STATE_SETTINGS.some((name) => values.has(name))) backendFiles.add(file);
  }
  const varFiles = files.filter((file) => VAR_FILE.test(file) && !backendFiles.has(file));

  const isLocal = (backend?.type ?? 'local') === 'local';
  const local = localStateIn(join(tree, root), backend?.settings ?? {});
  const hasState = (workspace?: string) => existsSync(stateFileOf(local, workspace));
  const named = isLocal ? (await foldersIn(local.workspaceDir).catch(ifAbsent([]))).filter(hasState) : [];
  // Beside named workspaces, the default one is often an empty leftover.
  const hasDefault = isLocal && hasState() && (named.length === 0 || /"mode":/.test(await textIn('/', local.path)));
  const workspaces = [...(hasDefault ? ['default'] : []), ...named.filter((name) => name !== 'default')];
  const usesWorkspace =
    code.modules[0]?.files.some(({ text }) => /^[^#\n]*\bterraform\.workspace\b/m.test(text)) ?? false;

  const shapes = stackShapes({ varFiles, backendFiles: [...backendFiles], workspaces, usesWorkspace });
  const used = new Set(shapes.flatMap((shape) => shape.varFiles));
  const doubts: Record<Doubt, boolean> = {
    'partial-backend':
      backendFiles.size === 0 &&
      (REQUIRED_SETTINGS[backend?.type ?? ''] ?? []).some((name) => !backend?.settings[name]),
    'unlisted-workspaces': usesWorkspace && !isLocal && shapes.every(({ workspace }) => workspace === undefined),
    'unused-var-files': varFiles.some((file) => !used.has(file) && !SAMPLE.test(file)),
    'syntax-error': code.modules.some(({ files }) => files.some(({ facts }) => facts.errorLine !== undefined)),
  };
  return {
    shapes: shapes.map((shape) => ({
      ...shape,
      stateAbsent: isLocal && backendFiles.size === 0 && !hasState(shape.workspace),
    })),
    doubts: (Object.keys(doubts) as Doubt[]).filter((doubt) => doubts[doubt]),
    hasLocalState: workspaces.length > 0,
  };
}
