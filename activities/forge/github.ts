import { retry } from '@octokit/plugin-retry';
import { throttling } from '@octokit/plugin-throttling';
import { Octokit } from '@octokit/rest';
import { messageOf } from '../../domain/errors.js';
import type { ForgeAccess } from './access.js';
import { type Forge, forgeError, type PullRequest, REQUEST_TIMEOUT_MS } from './forge.js';

const Client = Octokit.plugin(retry, throttling);
const quiet = () => undefined;

interface Pull {
  number: number;
  html_url: string;
  state: string;
  merged_at: string | null;
}

const requestOf = ({ number, html_url, state, merged_at }: Pull): PullRequest => ({
  number,
  url: html_url,
  state: merged_at ? 'merged' : state === 'open' ? 'open' : 'closed',
});

/** Octokit follows a Link header wherever it points, with the token. */
const fetchOnlyFrom = (api: string) => (url: string, init: RequestInit) =>
  new URL(url).origin === new URL(api).origin
    ? fetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) })
    : Promise.reject(new Error(`it pointed at ${new URL(url).origin}, where the token may not go`));

export async function openGitHub(access: ForgeAccess): Promise<Forge> {
  let waitMs: number | undefined;
  // A limit can last an hour. The caller sits it out, as the plugin's own wait could not be cancelled.
  const onLimit = (seconds: number) => {
    waitMs = seconds * 1000;
    return false;
  };
  const octokit = new Client({
    auth: access.token,
    baseUrl: access.api,
    userAgent: 'tfwave',
    log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
    request: { fetch: fetchOnlyFrom(access.api) },
    retry: { retries: 1, doNotRetry: [400, 401, 403, 404, 409, 410, 422, 429, 451] },
    throttle: { id: access.api, onRateLimit: onLimit, onSecondaryRateLimit: onLimit },
  });
  async function ask<T>(question: () => Promise<T>): Promise<T> {
    waitMs = undefined;
    try {
      return await question();
    } catch (error) {
      const { response } = error as { response?: { status: number } };
      throw forgeError(access, { status: response?.status, message: messageOf(error), waitMs });
    }
  }

  const [owner = '', repo = ''] = access.path.split('/').slice(-2);
  // Under its present name, as a remote's URL goes on working after a transfer and the filter by head does not.
  const { data: repository } = await ask(() => octokit.repos.get({ owner, repo }));
  const at = { owner: repository.owner.login, repo: repository.name };
  const { pulls } = octokit;
  return {
    async findOpen({ branch, base }) {
      const query = { ...at, state: 'open', head: `${at.owner}:${branch}`, base, per_page: 100 } as const;
      const open = await ask(() => octokit.paginate(pulls.list, query));
      const own = open.find(({ head }) => head.ref === branch && head.repo?.id === repository.id);
      return own && requestOf(own);
    },
    read: async (number) => requestOf((await ask(() => pulls.get({ ...at, pull_number: number }))).data),
    // Never sent again blindly: after a lost answer the caller first looks whether it was made.
    create: async ({ branch, base }, text) =>
      requestOf((await ask(() => pulls.create({ ...at, head: branch, base, ...text, request: { retries: 0 } }))).data),
    async describe(number, text) {
      await ask(() => pulls.update({ ...at, pull_number: number, ...text }));
    },
    setState: async (number, state) =>
      requestOf((await ask(() => pulls.update({ ...at, pull_number: number, state }))).data),
  };
}
