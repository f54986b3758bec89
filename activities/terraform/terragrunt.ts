import { requireOnWorker } from '../toolchain/find-program.js';
import type { Invocation } from './apply-job.js';

/** Settings that would have Terragrunt run other units, other code or in another place, or change a backend. */
const OVERRULED =
  /^(TG|TERRAGRUNT)_(ALL|GRAPH|FILTER|SOURCE$|SOURCE_UPDATE|DOWNLOAD|WORKING_DIR|CONFIG$|PROVIDER_CACHE|BACKEND_BOOTSTRAP|LOG_|OUT_DIR|JSON_OUT_DIR|INPUTS_DEBUG|DEBUG|TFPATH|NO_AUTO_INIT)/;

/** One of Terragrunt's own commands, with `binary` as its engine. */
export const terragruntCommand = ({ binary, args, cwd, env }: Invocation): Invocation => ({
  binary: requireOnWorker('terragrunt', env),
  args,
  cwd,
  env: {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !OVERRULED.test(name))),
    TG_TF_PATH: binary,
    TG_NON_INTERACTIVE: 'true',
    TG_NO_COLOR: 'true',
    TG_NO_TIPS: 'true',
    TG_LOG_LEVEL: 'error',
    TG_LOG_CUSTOM_FORMAT: '%msg',
    TG_TF_FORWARD_STDOUT: 'true',
    // A retried apply would be a second apply.
    TG_NO_AUTO_RETRY: 'true',
    TG_NO_AUTO_PROVIDER_CACHE_DIR: 'true',
  },
});

/**
 * Runs an engine's command through Terragrunt, so that its inputs, hooks and roles hold. Where tfwave has redirected
 * the backend, Terragrunt must not initialise it, as it would pass the unit's own backend settings.
 */
export const throughTerragrunt = (invocation: Invocation, isRedirected: boolean): Invocation =>
  terragruntCommand({
    ...invocation,
    args: ['run', ...(isRedirected ? ['--no-auto-init'] : []), '--', ...invocation.args],
  });
