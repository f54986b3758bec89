import { TfwaveError } from '../../domain/errors.js';
import { parseRemoteUrl } from '../../domain/remote-url.js';

export interface ForgeAccess {
  kind: 'github' | 'gitlab';
  api: string;
  /** The repository, such as `acme/infra`. */
  path: string;
  token: string;
  /** Where the token came from. */
  variable: string;
}

const FORGES = [
  {
    kind: 'github',
    address: 'GITHUB_API_URL',
    usual: 'https://api.github.com',
    aliases: 'TFWAVE_GITHUB_HOSTS',
    tokens: ['TFWAVE_GITHUB_TOKEN', 'GH_TOKEN', 'GITHUB_TOKEN'],
  },
  {
    kind: 'gitlab',
    address: 'GITLAB_HOST',
    usual: 'https://gitlab.com',
    aliases: 'TFWAVE_GITLAB_HOSTS',
    tokens: ['TFWAVE_GITLAB_TOKEN', 'GITLAB_TOKEN'],
  },
] as const;

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/**
 * Each token has one address, which only the worker's environment sets. The remote picks one of the two pairs, or
 * none, so neither a contract nor a repository can send a token anywhere else.
 */
export function forgeAccess(env: NodeJS.ProcessEnv, remoteUrl: string): ForgeAccess {
  const remote = parseRemoteUrl(remoteUrl);
  for (const { kind, address, usual, aliases, tokens } of FORGES) {
    const api = addressOf(address, env[address]?.trim() || usual);
    const hosts = [
      api.hostname,
      api.hostname.replace(/^api\./, ''),
      ...(env[aliases] ?? '').toLowerCase().split(/[\s,]+/),
    ];
    if (!remote?.host || !hosts.includes(remote.host)) continue;
    const variable = tokens.find((name) => env[name]?.trim());
    const token = variable && env[variable]?.trim();
    if (!variable || !token) {
      throw new TfwaveError(
        'forge-token-missing',
        `landing is pull_request, and the worker has no token for ${remote.host}.`,
        `Restart the worker with ${tokens.at(-1)} set (the embedded one stops with \`tfwave down\`), then try again.`,
      );
    }
    const prefix = api.pathname.replace(/\/+$/, '');
    if (kind === 'github') return { kind, api: api.origin + prefix, path: remote.path, token, variable };
    // A GitLab that is served under a folder has that folder in its HTTPS remotes too.
    const folder = prefix.replace(/\/api\/v4$/, '');
    const isUnder = /^http/i.test(remote.url) && `/${remote.path}`.startsWith(`${folder}/`);
    return { kind, api: api.origin + folder, path: remote.path.slice(isUnder ? folder.length : 0), token, variable };
  }
  throw new TfwaveError(
    'unknown-forge',
    `landing is pull_request, but ${remote?.url ?? 'the remote'} is on neither the GitHub nor the GitLab that the worker is set up for.`,
    'Restart the worker with GITHUB_API_URL or GITLAB_HOST set to that server, or with an SSH alias in TFWAVE_GITHUB_HOSTS or TFWAVE_GITLAB_HOSTS. Otherwise use `landing: branch`.',
  );
}

function addressOf(variable: string, text: string): URL {
  const spelled = text.includes('://') ? text : `https://${text}`;
  const url = URL.canParse(spelled) ? new URL(spelled) : undefined;
  const isSafe = url?.protocol === 'https:' || (url?.protocol === 'http:' && LOOPBACK.test(url.hostname));
  if (url && isSafe && !url.username && !url.password) return url;
  throw new TfwaveError(
    'bad-setting',
    `The worker's ${variable} is not an HTTPS address without credentials.`,
    'Correct it and restart the worker. A token is sent over plain HTTP only to loopback.',
  );
}
