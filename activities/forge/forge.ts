import { TfwaveError } from '../../domain/errors.js';
import { withoutCredentials } from '../../domain/url-credentials.js';
import { shortened } from '../../domain/wording.js';
import { PassingFault } from '../passing-fault.js';
import type { ForgeAccess } from './access.js';

/** A pull request or a merge request. */
export interface PullRequest {
  number: number;
  url: string;
  state: 'open' | 'merged' | 'closed';
}

export interface Text {
  title: string;
  body: string;
}

export interface Branches {
  branch: string;
  base: string;
}

/** One repository on GitHub or GitLab. */
export interface Forge {
  /** The open request between these branches. One from a fork does not count. */
  findOpen(branches: Branches): Promise<PullRequest | undefined>;
  read(number: number): Promise<PullRequest>;
  create(branches: Branches, text: Text): Promise<PullRequest>;
  describe(number: number, text: Text): Promise<void>;
  setState(number: number, state: 'open' | 'closed'): Promise<PullRequest>;
}

export const REQUEST_TIMEOUT_MS = 30_000;
/** The code of a request that the forge understood and turned down, such as a second one for the same branch. */
export const DECLINED = 'forge-declined';
const LONGEST_COMPLAINT = 400;

interface Fault {
  /** Absent when no answer came. */
  status?: number | undefined;
  message: string;
  /** Set when the forge is limiting the rate. */
  waitMs?: number | undefined;
}

/** The libraries' own errors hold the request, token included, so none of them is passed on. */
export function forgeError(
  { api, path, variable, token }: ForgeAccess,
  { status, message, waitMs }: Fault,
): TfwaveError {
  const said = shortened(
    withoutCredentials(message.replaceAll(token, '(token)')).replace(/\s+/g, ' '),
    LONGEST_COMPLAINT,
  );
  const text = `${api} ${status === undefined ? 'did not answer' : `answered ${status}`} for ${path}: ${said}`;
  if (status === undefined || status >= 500 || status === 408 || status === 429 || waitMs !== undefined) {
    return new PassingFault('forge-unreachable', text, waitMs);
  }
  if (status === 409 || status === 422)
    return new TfwaveError(DECLINED, text, 'Mend that on the forge, then try again.');
  return new TfwaveError(
    'forge-refused',
    text,
    `Restart the worker with a ${variable} that may write that repository's pull requests, then try again.`,
  );
}
