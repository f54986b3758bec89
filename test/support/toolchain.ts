import { join } from 'node:path';
import { withOnPath } from '../../activities/toolchain/find-program.js';
import { installTool, provideToolchain } from '../../activities/toolchain/provide-toolchain.js';
import type { Tool } from '../../activities/toolchain/tools.js';

/** Nothing that would point a test at someone's real server, home or account. */
function isolatedEnv(): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => !/^(TEMPORAL|TFWAVE|AWS)_/.test(name));
  return {
    ...Object.fromEntries(kept),
    TEMPORAL_CONFIG_FILE: join(import.meta.dirname, 'no-such-profile.toml'),
    CHECKPOINT_DISABLE: '1',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: '/dev/null',
    AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
  };
}

/** A whole environment with temporal, terraform, tofu and these provider releases. Use it with `extendEnv: false`. */
export function toolchain({ providers, tools = [] }: { providers?: Record<string, string[]>; tools?: Tool[] } = {}) {
  return provideToolchain({ tools: ['temporal', 'terraform', 'tofu', ...tools], providers, env: isolatedEnv() });
}

/** `env`, with that release of the CLI first on PATH. */
export async function withCliVersion(env: NodeJS.ProcessEnv, cli: 'terraform' | 'tofu', version: string) {
  return withOnPath(env, await installTool(cli, { env }, version));
}
