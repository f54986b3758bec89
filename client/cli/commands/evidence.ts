import { counted } from '../../../domain/wording.js';
import { atMost, section } from '../../render/layout.js';
import { oneLine } from '../../render/terminal.js';
import { tfwave, usageError } from '../campaigns.js';
import { type OutputOptions, respond } from '../output.js';

const MOST_LINES = 50;

export async function run(
  id: string | undefined,
  options: OutputOptions & { out?: string; verify?: string },
): Promise<number> {
  if (options.verify !== undefined && id === undefined) return verify(options.verify, options);
  if (id === undefined || options.verify !== undefined)
    throw usageError('evidence', 'Give either a campaign or --verify FILE.');
  const bundle = await tfwave.exportEvidence(id, options.out ?? `${id}-evidence.tgz`);
  const lines = [
    `Wrote ${counted(bundle.files, 'redacted file')} and their manifest to ${oneLine(bundle.file)}.`,
    `Manifest SHA-256: ${bundle.manifestSha256}`,
    'Keep that hash apart from the bundle. `tfwave evidence --verify FILE` prints it again.',
  ];
  respond(options, bundle, lines.join('\n'));
  return 0;
}

async function verify(file: string, options: OutputOptions): Promise<number> {
  const result = await tfwave.verifyEvidence(file);
  const { ok, campaign, files, manifestSha256 } = result;
  const named = (title: string, paths: string[]) => section(title, atMost(MOST_LINES, paths.map(oneLine)));
  const lines = [
    oneLine(
      ok ? `All ${counted(files, 'file')} of ${campaign} match the manifest.` : `${file} does not match its manifest.`,
    ),
    ...named('Changed', result.tampered),
    ...named('Missing', result.missing),
    ...named('Not in the manifest', result.extra),
    `Manifest SHA-256: ${manifestSha256}`,
  ];
  respond(options, result, lines.join('\n'));
  return ok ? 0 : 1;
}
