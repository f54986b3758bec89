import { GitbeakerRequestError, GitbeakerRetryError, MergeRequests, Projects } from '@gitbeaker/rest';
import { messageOf } from '../../domain/errors.js';
import type { ForgeAccess } from './access.js';
import { type Forge, forgeError, type PullRequest, REQUEST_TIMEOUT_MS } from './forge.js';

/** Gitbeaker has by then asked ten times in a row, and does not pass Retry-After on. */
const WAIT_AFTER_RETRIES_MS = 5000;

/** `locked` lasts for the moment of a merge. */
const requestOf = ({ iid, web_url, state }: { iid: number; web_url: string; state: string }): PullRequest => ({
  number: iid,
  url: web_url,
  state: state === 'merged' || state === 'closed' ? state : 'open',
});

export async function openGitLab(access: ForgeAccess): Promise<Forge> {
  // As a bearer token, which fetch drops at a redirect to another host. It would keep a PRIVATE-TOKEN header.
  const options = { host: access.api, oauthToken: access.token, queryTimeout: REQUEST_TIMEOUT_MS };
  async function ask<T>(question: Promise<T>): Promise<T> {
    try {
      return await question;
    } catch (error) {
      throw forgeError(access, {
        status: error instanceof GitbeakerRequestError ? error.cause?.response.status : undefined,
        message: messageOf(error),
        waitMs: error instanceof GitbeakerRetryError ? WAIT_AFTER_RETRIES_MS : undefined,
      });
    }
  }

  const { id } = await ask(new Projects<false>(options).show(access.path));
  const requests = new MergeRequests<false>(options);
  return {
    async findOpen({ branch, base }) {
      const query = { projectId: id, state: 'opened', sourceBranch: branch, targetBranch: base, perPage: 100 } as const;
      const own = (await ask(requests.all(query))).find((each) => each.source_project_id === id);
      return own && requestOf(own);
    },
    read: async (number) => requestOf(await ask(requests.show(id, number))),
    create: async ({ branch, base }, { title, body }) =>
      requestOf(await ask(requests.create(id, branch, base, title, { description: body, removeSourceBranch: true }))),
    async describe(number, { title, body }) {
      await ask(requests.edit(id, number, { title, description: body }));
    },
    setState: async (number, state) =>
      requestOf(await ask(requests.edit(id, number, { stateEvent: state === 'open' ? 'reopen' : 'close' }))),
  };
}
