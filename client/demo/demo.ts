import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { findProgram } from '../../activities/toolchain/find-program.js';
import { provideToolchain } from '../../activities/toolchain/provide-toolchain.js';
import { messageOf, TfwaveError } from '../../domain/errors.js';
import { ensureRunning } from '../../worker/launch.js';
import { stopOnSignals } from '../../worker/lifecycle.js';
import { stopServing } from '../../worker/serve.js';
import { readSettings } from '../../worker/settings.js';
import type { CampaignStatus } from '../status.js';
import { Tfwave } from '../tfwave.js';
import { buildEstate, NEW, OLD, RELEASES } from './estate.js';
import { Stage } from './stage.js';
import { tellStory } from './story.js';

const PERSON = 'you@example.com';

/** Nothing that could lead to the user's server, campaigns, key or hooks. Only their provider mirrors stay. */
function isolated(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const kept = Object.entries(env).filter(([name]) => !/^(TEMPORAL_|TFWAVE_|GIT_|TF_(?!CLI_CONFIG_FILE$))/.test(name));
  return {
    ...Object.fromEntries(kept),
    TFWAVE_USER: PERSON,
    CHECKPOINT_DISABLE: '1',
    GIT_CONFIG_GLOBAL: devNull,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_AUTHOR_NAME: 'You',
    GIT_AUTHOR_EMAIL: PERSON,
    GIT_COMMITTER_NAME: 'You',
    GIT_COMMITTER_EMAIL: PERSON,
  };
}

/** Gives the campaign's last status, or undefined after Ctrl-C. */
export async function runDemo({
  yes,
  screen,
}: {
  yes: boolean;
  screen: NodeJS.WriteStream;
}): Promise<CampaignStatus | undefined> {
  const base = isolated(process.env);
  if (!findProgram('git', base)) throw new TfwaveError('missing-binary', 'git is not on PATH.', 'Install git.');
  const engine = !findProgram('terraform', base) && findProgram('tofu', base) ? 'tofu' : 'terraform';
  const tools = await provideToolchain({
    tools: ['temporal', engine],
    providers: RELEASES,
    env: base,
    onProgress: (message) => screen.write(`${message}\n`),
  });

  const signal = stopOnSignals();
  const scratch = await realpath(await mkdtemp(join(tmpdir(), 'tfwave-demo-')));
  const repository = join(scratch, 'infra');
  const env = {
    ...tools.env,
    TFWAVE_HOME: join(scratch, 'home'),
    TEMPORAL_CONFIG_FILE: join(scratch, 'no-profile.toml'),
  };
  const [settings, tfwave] = [readSettings(env), new Tfwave(env)];
  const stage = new Stage({ screen, yes, signal, env, cwd: repository });
  const launch = ensureRunning(settings);
  try {
    stage.chapter(
      `A routine upgrade: hashicorp/random ${OLD} → ${NEW}`,
      `Everything here is real: ${engine}, Temporal, git and both releases. Five stacks are being applied with the old release in ${scratch}.`,
    );
    const estate = buildEstate(repository, { engine, env, signal });
    await Promise.allSettled([launch, estate]);
    await Promise.all([launch, estate]);
    return await tellStory(stage, tfwave);
  } catch (error) {
    if (signal.aborted || stage.interrupted) return undefined;
    if (error instanceof TfwaveError) throw error;
    throw new TfwaveError('demo-failed', `The demo stopped: ${messageOf(error)}`, 'tfwave doctor', { cause: error });
  } finally {
    await tfwave.close();
    await stopServing(settings);
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
    stage.say("The demo's server is stopped, and its folder is removed.");
  }
}
