export interface Pull {
  number: number;
  branch: string;
  base: string;
  title: string;
  body: string;
  state: 'open' | 'closed' | 'merged';
  fromFork?: boolean;
  /** The branch's head when it was closed. */
  closedAt?: string;
}

export interface Project {
  id: number;
  path: string;
  pulls: Pull[];
  head(branch: string): Promise<string | undefined>;
}

interface Call {
  method: string;
  url: URL;
  body: Record<string, string>;
  projects: Project[];
}

type Answer = [status: number, body: unknown, headers?: object];

const FORK = 9999;

/** Newest first, with a Link header. */
function page(url: URL, items: object[]): Answer {
  const size = Math.min(Number(url.searchParams.get('per_page') ?? 20), 100);
  const number = Number(url.searchParams.get('page') ?? 1);
  const next = new URL(url);
  next.searchParams.set('page', String(number + 1));
  const headers = items.length > number * size ? { link: `<${next.href}>; rel="next"` } : {};
  return [200, items.toReversed().slice((number - 1) * size, number * size), headers];
}

const isOpenOn = ({ pulls }: Project, branch: string, base: string) =>
  pulls.some((pull) => pull.state === 'open' && !pull.fromFork && pull.branch === branch && pull.base === base);

export function addPull(project: Project, fields: Partial<Pull>) {
  const pull = {
    number: project.pulls.length + 1,
    state: 'open',
    base: 'main',
    title: '',
    body: '',
    ...fields,
  } as Pull;
  project.pulls.push(pull);
  return pull;
}

export async function closePull(project: Project, pull: Pull) {
  Object.assign(pull, { state: 'closed', closedAt: await project.head(pull.branch) });
}

async function github({ method, url, body, projects }: Call): Promise<Answer> {
  const [, path, isPulls, number] = /^\/api\/v3\/repos\/([^/]+\/[^/]+)(\/pulls)?(?:\/(\d+))?$/.exec(url.pathname) ?? [];
  const project = projects.find((each) => each.path === path);
  if (!project) return [404, { message: 'Not Found' }];
  const [owner, name] = path.split('/');
  if (!isPulls) return [200, { id: project.id, name, owner: { login: owner } }];
  const invalid = (message: string): Answer => [
    422,
    { message: 'Validation Failed', errors: [{ resource: 'PullRequest', code: 'custom', message }] },
  ];
  const shown = (pull: Pull) => ({
    number: pull.number,
    html_url: `${url.origin}/${path}/pull/${pull.number}`,
    state: pull.state === 'open' ? 'open' : 'closed',
    merged_at: pull.state === 'merged' ? '2025-01-01T00:00:00Z' : null,
    head: { ref: pull.branch, repo: { id: pull.fromFork ? FORK : project.id } },
  });
  if (body.body?.length > 65_536) return invalid('body is too long (maximum is 65536 characters)');
  if (method === 'POST') {
    if (!(await project.head(body.head))) return invalid('head is invalid');
    if (isOpenOn(project, body.head, body.base))
      return invalid(`A pull request already exists for ${owner}:${body.head}.`);
    return [201, shown(addPull(project, { branch: body.head, base: body.base, title: body.title, body: body.body }))];
  }
  if (!number) {
    const { state = 'open', head, base } = Object.fromEntries(url.searchParams);
    const matches = (pull: Pull) =>
      (state === 'all' || shown(pull).state === state) &&
      (!head || head === `${owner}:${pull.branch}`) &&
      (!base || base === pull.base);
    return page(url, project.pulls.filter(matches).map(shown));
  }
  const pull = project.pulls[Number(number) - 1];
  if (method === 'PATCH') {
    if (body.state && pull.state === 'merged') return invalid('state cannot be changed.');
    if (body.state === 'open' && pull.state === 'closed' && pull.closedAt !== (await project.head(pull.branch)))
      return invalid(`state cannot be changed. The ${pull.branch} branch was force-pushed or recreated.`);
    if (body.state === 'closed') await closePull(project, pull);
    Object.assign(pull, body);
  }
  return [200, shown(pull)];
}

async function gitlab({ method, url, body, projects }: Call): Promise<Answer> {
  const [, name = '', isRequests, number] =
    /^\/api\/v4\/projects\/([^/]+)(\/merge_requests)?(?:\/(\d+))?$/.exec(url.pathname) ?? [];
  const project = projects.find(({ id, path }) => name === String(id) || name === encodeURIComponent(path));
  if (!project) return [404, { message: '404 Project Not Found' }];
  if (!isRequests) return [200, { id: project.id, path_with_namespace: project.path }];
  const shown = (pull: Pull) => ({
    id: 5000 + pull.number,
    iid: pull.number,
    web_url: `${url.origin}/${project.path}/-/merge_requests/${pull.number}`,
    state: pull.state === 'open' ? 'opened' : pull.state,
    source_branch: pull.branch,
    source_project_id: pull.fromFork ? FORK : project.id,
    target_project_id: project.id,
  });
  if (method === 'POST') {
    const { source_branch: branch, target_branch: base, title, description } = body;
    if (isOpenOn(project, branch, base))
      return [409, { message: ['Another open merge request already exists for this source branch'] }];
    return [201, shown(addPull(project, { branch, base, title, body: description }))];
  }
  if (!number) {
    const { state = 'all', source_branch, target_branch } = Object.fromEntries(url.searchParams);
    const matches = (pull: Pull) =>
      [shown(pull).state, 'all'].includes(state) &&
      (source_branch ?? pull.branch) === pull.branch &&
      (target_branch ?? pull.base) === pull.base;
    return page(url, project.pulls.filter(matches).map(shown));
  }
  const pull = project.pulls[Number(number) - 1];
  if (method === 'PUT') {
    if (body.state_event === 'close' && pull.state === 'open') await closePull(project, pull);
    if (body.state_event === 'reopen' && pull.state === 'closed' && !isOpenOn(project, pull.branch, pull.base))
      pull.state = 'open';
    Object.assign(pull, { title: body.title ?? pull.title, body: body.description ?? pull.body });
  }
  return [200, shown(pull)];
}

/** The calls that tfwave makes, as each forge's REST API answers them. */
export const API = { github, gitlab };
