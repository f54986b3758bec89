import { join } from 'node:path';
import type { Provisioning } from './cache.js';
import { condaPrefix } from './conda.js';
import { findProgram, withOnPath } from './find-program.js';
import { providerConfig } from './provider-mirror.js';
import { fromFirstSource } from './sources.js';
import { downloadTemporal } from './temporal-download.js';
import { installAdvice, TOOLS, type Tool } from './tools.js';

export interface ToolchainRequest extends Partial<Provisioning> {
  tools: readonly Tool[];
  /** Releases by provider: `{ random: ['3.6.3', '3.9.0'] }`. The namespace is hashicorp unless one is given. */
  providers?: Record<string, readonly string[]>;
}

/** An environment in which the tools are on PATH and the provider releases install without a network. */
export async function provideToolchain(request: ToolchainRequest): Promise<{ env: NodeJS.ProcessEnv }> {
  const { tools, providers = {}, onProgress } = request;
  let env = { ...(request.env ?? process.env) };
  for (const tool of tools) {
    if (!findProgram(tool, env)) env = withOnPath(env, await installTool(tool, { env, onProgress }));
  }
  if (Object.keys(providers).length > 0) env.TF_CLI_CONFIG_FILE = await providerConfig(providers, { env, onProgress });
  return { env };
}

/** The folder that holds one release of a tool, whatever PATH has. */
export function installTool(
  tool: Tool,
  how: Provisioning,
  version: string | undefined = TOOLS[tool].version,
): Promise<string> {
  const { conda } = TOOLS[tool];
  return fromFirstSource(tool, installAdvice(tool), {
    'conda-forge': async () => join(await condaPrefix([version ? `${conda}=${version}` : conda], how), 'bin'),
    'the Temporal SDK': tool === 'temporal' ? () => downloadTemporal(how) : undefined,
  });
}
