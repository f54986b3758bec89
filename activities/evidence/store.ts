import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { checkId } from '../../domain/campaign/id.js';
import type { Ref } from '../../domain/campaign/state.js';
import { TfwaveError } from '../../domain/errors.js';
import { sha256 } from '../../domain/hashes.js';
import { readIfThere } from '../files/read-if-there.js';

/** Raise it, and migrate in `read`, when a record changes in a way that this code could not read. */
export const EVIDENCE_FORMAT = 1;

export const evidenceFolder = (home: string): string => join(home, 'campaigns');

/** One campaign's evidence: immutable objects named by their content, and a few named records that refer to them. */
export class EvidenceStore {
  readonly folder: string;

  constructor(
    home: string,
    readonly id: string,
  ) {
    this.folder = join(evidenceFolder(home), checkId(id));
  }

  pathOf(ref: Ref): string {
    if (!/^[0-9a-f]{64}$/.test(ref)) throw this.missing('such object');
    return join(this.folder, 'objects', ref);
  }

  has(ref: Ref): boolean {
    return existsSync(this.pathOf(ref));
  }

  async put(content: string | Buffer): Promise<Ref> {
    const ref = sha256(content);
    if (!this.has(ref)) await writePrivately(this.pathOf(ref), content);
    return ref;
  }

  putJson(data: unknown): Promise<Ref> {
    return this.put(JSON.stringify(data));
  }

  async bytes(ref: Ref): Promise<Buffer> {
    if (!this.has(ref)) throw this.missing(`object ${ref}`);
    const content = await readFile(this.pathOf(ref));
    if (sha256(content) === ref) return content;
    throw new TfwaveError(
      'evidence-damaged',
      `${this.pathOf(ref)} is not what was stored.`,
      'Restore it from a backup.',
    );
  }

  async text(ref: Ref): Promise<string> {
    return (await this.bytes(ref)).toString();
  }

  async json<T>(ref: Ref): Promise<T> {
    return JSON.parse(await this.text(ref)) as T;
  }

  async write(name: string, data: unknown): Promise<void> {
    await writePrivately(join(this.folder, `${name}.json`), JSON.stringify({ format: EVIDENCE_FORMAT, data }));
  }

  async read<T>(name: string): Promise<T | undefined> {
    const text = await readIfThere(join(this.folder, `${name}.json`));
    if (text === undefined) return undefined;
    const { format, data } = JSON.parse(text) as { format: number; data: T };
    if (format <= EVIDENCE_FORMAT) return data;
    throw new TfwaveError('evidence-too-new', `A newer tfwave wrote the evidence of ${this.id}.`, 'Upgrade tfwave.');
  }

  /** The names of the records in a subfolder, in order. */
  async names(subfolder: string): Promise<string[]> {
    const folder = join(this.folder, subfolder);
    const files = existsSync(folder) ? await readdir(folder) : [];
    return files
      .flatMap((file) => (file.endsWith('.json') ? [`${subfolder}/${file.slice(0, -'.json'.length)}`] : []))
      .sort();
  }

  missing(what: string): TfwaveError {
    return new TfwaveError(
      'evidence-missing',
      `The evidence of ${this.id} in ${this.folder} has no ${what}.`,
      "Use the worker that ran the campaign, or copy that folder from the worker's home.",
    );
  }
}

async function writePrivately(path: string, content: string | Buffer): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFileAtomic(path, content, { mode: 0o600 });
}
