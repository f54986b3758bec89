import { messageOf, TfwaveError } from '../../domain/errors.js';

/** What the first working source gives. If none works, the error says why for each. */
export async function fromFirstSource<T>(
  wanted: string,
  next: string,
  sources: Record<string, (() => Promise<T>) | undefined>,
): Promise<T> {
  const failures: string[] = [];
  for (const [name, source] of Object.entries(sources)) {
    try {
      if (source) return await source();
    } catch (error) {
      failures.push(`${name}: ${messageOf(error)}`);
    }
  }
  throw new TfwaveError('tool-missing', [`Cannot get ${wanted}.`, ...failures].join('\n  '), next);
}
