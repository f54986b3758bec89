import { forgeAccess } from './access.js';
import type { Forge } from './forge.js';

/** Fails unless the token can read the repository. The client libraries load only for a campaign that needs one. */
export async function openForge(env: NodeJS.ProcessEnv, remoteUrl: string): Promise<Forge> {
  const access = forgeAccess(env, remoteUrl);
  return access.kind === 'github'
    ? (await import('./github.js')).openGitHub(access)
    : (await import('./gitlab.js')).openGitLab(access);
}
