import { join, posix } from 'node:path';
import { TfwaveError } from '../../domain/errors.js';
import type { Engine } from '../../domain/provider-address.js';
import { foldersAbove } from '../../domain/terraform/files.js';
import { admits, exactVersion, isConstraint, widen } from '../../domain/versions.js';
import { readIfThere } from '../files/read-if-there.js';
import { edited } from './edits.js';
import { modulesOfRoot } from './root-modules.js';

const TOOL_VERSIONS = '.tool-versions';
const VERSION_FILE: Record<Engine, string> = { terraform: '.terraform-version', tofu: '.opentofu-version' };
const TOOL_LINE: Record<Engine, RegExp> = {
  terraform: /^(\uFEFF?[ \t]*terraform[ \t]+)([^\s#]+)/m,
  tofu: /^(\uFEFF?[ \t]*(?:opentofu|tofu)[ \t]+)([^\s#]+)/m,
};
const FIRST_WORD = /^(\uFEFF?[ \t]*)([^\s#]+)/m;

export const isCliPin = (path: string): boolean =>
  [TOOL_VERSIONS, ...Object.values(VERSION_FILE)].includes(posix.basename(path));

export interface CliPin {
  path: string;
  text: string;
  /** Absent for a pin such as `latest`, which only a version manager can resolve. */
  version: string | undefined;
}

interface Place {
  tree: string;
  root: string;
  engine: Engine;
}

const patternFor = (path: string, engine: Engine) => (path.endsWith(TOOL_VERSIONS) ? TOOL_LINE[engine] : FIRST_WORD);

/** The files that pin the CLI for a root, nearest first, as tfenv, tenv, asdf and mise look for them. */
export async function cliPins({ tree, root, engine }: Place): Promise<CliPin[]> {
  const paths = [root, ...foldersAbove(root)].flatMap((folder) =>
    [VERSION_FILE[engine], TOOL_VERSIONS].map((name) => posix.join(folder, name)),
  );
  const texts = await Promise.all(paths.map((path) => readIfThere(join(tree, path))));
  return paths.flatMap((path, index) => {
    const text = texts[index] ?? '';
    const pinned = patternFor(path, engine).exec(text)?.[2];
    return pinned ? [{ path, text, version: /^v?(\d+\.\d+\.\d+(-[\w.]+)?)$/i.exec(pinned)?.[1] }] : [];
  });
}

export const isOwnPin = (root: string, { path }: CliPin): boolean => posix.dirname(path) === root;

/**
 * The edits that put one root on `version`. A pin further up also serves roots of later waves, so the root gets a pin
 * of its own. With `unpin`, that pin is removed where the root is then on `version` anyway.
 */
export async function moveCli(
  place: Place,
  version: string,
  { unpin = false } = {},
): Promise<Map<string, string | undefined>> {
  const { tree, root, engine } = place;
  const edits = new Map<string, string | undefined>(await widenRequiredVersions(place, version));
  const pins = await cliPins(place);
  const own = pins.filter((pin) => isOwnPin(root, pin));
  const [inherited] = pins.filter((pin) => !isOwnPin(root, pin));
  const needsNone = (inherited?.version ?? (unpin ? version : undefined)) === version;
  for (const { path, text, version: pinned } of own.filter((pin) => pin.version !== version)) {
    const pattern = patternFor(path, engine);
    const rest =
      unpin && needsNone
        ? text.replace(new RegExp(`${pattern.source}.*\\r?\\n?`, 'm'), '')
        : text.replace(pattern, `$1${version}`);
    if (pinned === undefined && unpin) continue;
    edits.set(path, rest.trim() === '' ? undefined : rest);
  }
  if (own.length > 0 || needsNone) return edits;
  if (inherited?.path.endsWith(TOOL_VERSIONS)) {
    const path = posix.join(root, TOOL_VERSIONS);
    const others = (await readIfThere(join(tree, path)))?.replace(/([^\n])$/, '$1\n') ?? '';
    return edits.set(path, `${others}${engine === 'tofu' ? 'opentofu' : engine} ${version}\n`);
  }
  return edits.set(posix.join(root, VERSION_FILE[engine]), `${version}\n`);
}

/** A root's own exact version is replaced. Any other `required_version` goes on admitting what it did. */
async function widenRequiredVersions({ tree, root, engine }: Place, version: string): Promise<Map<string, string>> {
  const files = (await modulesOfRoot(tree, root, engine)).modules.flatMap((module) => module.files);
  return edited(
    files.flatMap((file) =>
      file.facts.requiredVersions.flatMap((at) => {
        const { literal = '' } = at;
        if (!isConstraint(literal)) {
          throw new TfwaveError(
            'constraint-invalid',
            `${file.path}:${at.line}: required_version is not a version constraint.`,
            'Correct it and commit.',
          );
        }
        if (admits(literal, version)) return [];
        const isOwnExact = posix.dirname(file.path) === root && exactVersion(literal) !== undefined;
        return [{ file, at, text: isOwnExact ? version : widen(literal, `~> ${version}`, version) }];
      }),
    ),
  );
}
