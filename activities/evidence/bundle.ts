import { createHash } from 'node:crypto';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { create, list, type ReadEntry } from 'tar';
import { z } from 'zod';
import { messageOf, TfwaveError } from '../../domain/errors.js';
import { sha256 } from '../../domain/hashes.js';
import { parseJson } from '../../domain/plan/parse-json.js';
import { bundleFiles } from './bundle-files.js';
import { OWNERSHIP, type Ownership, openCampaign } from './frozen.js';
import { LATEST_REVIEW, type LatestReview } from './reviews.js';
import { EvidenceStore } from './store.js';

const BUNDLE_FORMAT = 1;
const MANIFEST = 'manifest.json';
/** Room for ten times the files of 5,000 stacks. */
const LARGEST_MANIFEST = 256 * 2 ** 20;

const manifestSchema = z.object({
  format: z.number(),
  campaign: z.string(),
  files: z.array(z.object({ path: z.string(), sha256: z.string() })),
});

export interface Bundle {
  file: string;
  campaign: string;
  files: number;
  /** Whoever can change a bundle can change its manifest too. Keep this elsewhere, and compare. */
  manifestSha256: string;
}

export interface Verification extends Bundle {
  ok: boolean;
  tampered: string[];
  missing: string[];
  extra: string[];
}

/** Writes a campaign's evidence, redacted, as a gzipped tar file. It reads the store in `home` and nothing else. */
export async function exportBundle(home: string, id: string, file: string): Promise<Bundle> {
  const store = new EvidenceStore(home, id);
  const ownership = await store.read<Ownership>(OWNERSHIP);
  if (!ownership) throw store.missing('record of the campaign');
  const latest = await store.read<LatestReview>(LATEST_REVIEW);
  const campaign = await openCampaign(home, { id, frozen: latest?.frozen ?? ownership.frozen });
  const staging = await mkdtemp(join(tmpdir(), 'tfwave-bundle-'));
  const stage = async (path: string, content: string) => {
    await mkdir(dirname(join(staging, id, path)), { recursive: true });
    await writeFile(join(staging, id, path), content);
    return { path, sha256: sha256(content) };
  };
  try {
    const files = [];
    for await (const [path, content] of bundleFiles(campaign, {
      review: latest?.review,
      firstFrozen: ownership.frozen,
    }))
      files.push(await stage(path, content));
    const manifest = { format: BUNDLE_FORMAT, campaign: id, exportedAt: new Date().toISOString(), files };
    const staged = await stage(MANIFEST, `${JSON.stringify(manifest, undefined, 2)}\n`);
    await pack(staging, id, file);
    return { file, campaign: id, files: files.length, manifestSha256: staged.sha256 };
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

async function pack(cwd: string, folder: string, file: string): Promise<void> {
  const partial = `${file}.${process.pid}.part`;
  try {
    await create({ cwd, file: partial, gzip: true, portable: true, mode: 0o600, strict: true }, [folder]);
    await rename(partial, file);
  } catch (cause) {
    await rm(partial, { force: true }).catch(() => {});
    throw new TfwaveError('cannot-write', `Cannot write ${file}: ${messageOf(cause)}`, 'Give another --out.', {
      cause,
    });
  }
}

/** Holds a bundle against its manifest. Nothing is extracted. */
export async function verifyBundle(file: string): Promise<Verification> {
  const { hashes, strays, found } = await readArchive(file);
  const parsed = found && parseJson(found.content.toString());
  const manifest = manifestSchema.safeParse(parsed && 'value' in parsed ? parsed.value : undefined).data;
  if (!found || !manifest) throw notABundle(file, `it has no readable ${MANIFEST}`);
  if (manifest.format > BUNDLE_FORMAT)
    throw new TfwaveError('evidence-too-new', `A newer tfwave wrote ${file}.`, 'Upgrade tfwave.');

  const top = found.path.slice(0, -MANIFEST.length);
  const listed = new Map(manifest.files.map((entry) => [top + entry.path, entry.sha256]));
  const missing = [...listed.keys()].filter((path) => !hashes.has(path));
  const tampered = [...listed].flatMap(([path, hash]) => ((hashes.get(path) ?? hash) === hash ? [] : [path]));
  const extra = [...[...hashes.keys()].filter((path) => path !== found.path && !listed.has(path)), ...strays];
  const ok = missing.length + tampered.length + extra.length === 0;
  const manifestSha256 = sha256(found.content);
  return { ok, file, campaign: manifest.campaign, files: listed.size, manifestSha256, tampered, missing, extra };
}

async function readArchive(file: string) {
  const hashes = new Map<string, string>();
  /** Links, devices, and second entries of one name: each changes what an extraction gives. */
  const strays: string[] = [];
  let manifest: { path: string; chunks: Buffer[] } | undefined;
  const onReadEntry = (entry: ReadEntry) => {
    const path = entry.path.replace(/^\.\//, '');
    if (entry.type === 'Directory') return;
    if (entry.type !== 'File' || hashes.has(path)) return void strays.push(path);
    const hash = createHash('sha256');
    const chunks: Buffer[] = [];
    const isManifest = !manifest && /^([^/]+\/)?manifest\.json$/.test(path) && entry.size <= LARGEST_MANIFEST;
    if (isManifest) manifest = { path, chunks };
    hashes.set(path, '');
    entry.on('data', (chunk: Buffer) => {
      hash.update(chunk);
      if (isManifest) chunks.push(chunk);
    });
    entry.on('end', () => hashes.set(path, hash.digest('hex')));
  };
  try {
    await list({ file, strict: true, onReadEntry });
  } catch (error) {
    throw notABundle(file, messageOf(error));
  }
  return { hashes, strays, found: manifest && { path: manifest.path, content: Buffer.concat(manifest.chunks) } };
}

const notABundle = (file: string, why: string) =>
  new TfwaveError('not-a-bundle', `Cannot read ${file} as a bundle: ${why}.`, 'Give a file from `tfwave evidence`.');
