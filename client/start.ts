import { setTimeout as sleep } from 'node:timers/promises';
import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { uncommittedFiles } from '../activities/git/repository.js';
import { findProgram } from '../activities/toolchain/find-program.js';
import { installAdvice } from '../activities/toolchain/tools.js';
import { checkId, defaultId } from '../domain/campaign/id.js';
import { idInUse } from '../domain/campaign/start-request.js';
import { TfwaveError } from '../domain/errors.js';
import type { Engine } from '../domain/provider-address.js';
import { isTerraformFile } from '../domain/terraform/files.js';
import { ensureRunning } from '../worker/launch.js';
import { holderOf } from '../worker/process-lock.js';
import type { Settings } from '../worker/settings.js';
import { externalTarget } from '../worker/target.js';
import { CAMPAIGN_WORKFLOW, type CampaignInput } from '../workflows/messages.js';
import { describeRemote, loadContractInRepository } from './contract-file.js';
import { type Link, WORKER_PATIENCE_MS } from './link.js';
import { asTfwaveError, readPublished } from './published.js';
import { signed } from './signer.js';

export interface StartOptions {
  id?: string | undefined;
  /** Pause once every stack is surveyed. */
  surveyOnly?: boolean | undefined;
  /** Called when the embedded server and its worker had to be launched. */
  onLaunch?: (() => void) | undefined;
}

export interface Started {
  id: string;
  /** No worker has answered yet. The campaign begins when one does. */
  queued: boolean;
  commit: string;
  /** Terraform files whose changes are not in that commit, and so not in the campaign. */
  uncommitted: string[];
}

const POLL_MS = 40;

/** Returns once the worker has frozen the contract, so bad input is an error here and not a stuck workflow. */
export async function startCampaign(link: Link, file: string, options: StartOptions): Promise<Started> {
  const { settings } = link;
  const source = await loadContractInRepository(file);
  const id = checkId(options.id ?? defaultId(source.contract));
  const remote = await describeRemote(source);
  const start = await signed(settings, { id }, 'start', { ...source, remote, surveyOnly: options.surveyOnly ?? false });
  const uncommitted = (await uncommittedFiles(source.repository)).filter(isTerraformFile);
  await requireOnPathOfNewWorker(settings, source.contract.engine);
  if ((await ensureRunning(settings)).launched) options.onLaunch?.();

  const client = await link.client();
  await client.workflow
    .start<(input: CampaignInput) => Promise<void>>(CAMPAIGN_WORKFLOW, {
      workflowId: id,
      taskQueue: settings.taskQueue,
      workflowIdReusePolicy: 'ALLOW_DUPLICATE_FAILED_ONLY',
      args: [{ start }],
    })
    .catch((error: unknown) => {
      throw error instanceof WorkflowExecutionAlreadyStartedError ? idInUse(id) : asTfwaveError(error);
    });

  const started = { id, commit: source.commit, uncommitted };
  for (let deadline = Date.now() + WORKER_PATIENCE_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    const { memo, hasActivity } = await readPublished(link, id);
    if (memo) return { ...started, queued: false };
    if (hasActivity) deadline = Date.now() + WORKER_PATIENCE_MS;
  }
  return { ...started, queued: true };
}

/** A worker launched now would keep this PATH, and go on failing after the user had mended theirs. */
async function requireOnPathOfNewWorker(settings: Settings, program: Engine): Promise<void> {
  if (externalTarget(settings) || findProgram(program, settings.env) || (await holderOf(settings.home, 'up'))) return;
  throw new TfwaveError('missing-binary', `${program} is not on PATH.`, installAdvice(program));
}
