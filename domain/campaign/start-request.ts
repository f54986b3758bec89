import { z } from 'zod';
import { TfwaveError } from '../errors.js';

const commit = z.string().regex(/^[0-9a-f]{40,64}$/);

/** Far above what a real checkout ignores outside its ignored folders. */
export const MOST_IGNORED_FILES = 50_000;

const startSchema = z.strictObject({
  by: z.string().min(1).max(512),
  /** The absolute path of the top of the repository. */
  repository: z.string().min(1),
  /** For a worker that has to clone. The URL holds no credentials, and of the files there are only the names. */
  remote: z
    .strictObject({ url: z.string().max(4096), ignoredFiles: z.array(z.string().max(4096)).max(MOST_IGNORED_FILES) })
    .optional(),
  base: z.string().min(1),
  commit,
  fixesCommit: commit.optional(),
  contract: z.unknown(),
  surveyOnly: z.boolean(),
  signature: z.string().max(16_384).optional(),
});

export type StartRequest = z.output<typeof startSchema>;

export function readStartRequest(value: unknown): StartRequest {
  const parsed = startSchema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new TfwaveError('bad-start', 'The workflow input is not a start request.', 'Start it with `tfwave start`.');
}

export const idInUse = (id: string): TfwaveError =>
  new TfwaveError('id-in-use', `The id ${id} is in use.`, `Choose another with --id, or see \`tfwave status ${id}\`.`);
