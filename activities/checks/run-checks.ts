import { join } from 'node:path';
import type { Problem } from '../../domain/campaign/state.js';
import type { Check } from '../../domain/contract/schema.js';
import { durationMs } from '../../domain/duration.js';
import type { Host, StackRef } from '../host.js';
import { failureOf } from '../survey/failure.js';
import { currentCopy } from '../workspace/current-copy.js';
import { type Session, withSession } from '../workspace/session.js';
import type { WorkingCopy } from '../workspace/working-copy.js';
import { type Probe, probeByCommand, probeByHttp } from './probes.js';

/** Runs the stack's checks in order, up to the first that does not pass. */
export const runChecks = (host: Host, request: StackRef): Promise<{ problem?: Problem }> =>
  withSession(host, request, async (session) => {
    try {
      return await checkAll(session);
    } catch (error) {
      return {
        problem: {
          kind: 'check',
          message: `The checks could not run. ${(await failureOf(session, error)).problem.message}`,
        },
      };
    } finally {
      await session.save();
    }
  });

async function checkAll(session: Session): Promise<{ problem?: Problem }> {
  const { stack, campaign, dossier } = session;
  let copy: WorkingCopy | undefined;
  for (const check of campaign.frozen.contract.checks.filter(({ name }) => stack.checks.includes(name))) {
    const { name } = check;
    session.step(`check ${name}`);
    const limits = { timeoutMs: durationMs(check.timeout), signal: session.signal };
    const probe = check.http
      ? await probeByHttp(check.http, limits)
      : await runInCopy(session, (copy ??= await currentCopy(session)), check);
    const { outcome, detail } = probe;
    const output = session.redact(probe.output);
    dossier.checks.push({ at: Date.now(), name, outcome, detail, output: await campaign.store.put(output) });
    session.log(
      `== check ${name}: ${outcome} (${detail})\n${output}${output === '' || output.endsWith('\n') ? '' : '\n'}`,
    );
    if (outcome === 'passed') continue;
    // Its output stays out of the history: it can hold secrets that no plan has named.
    const message = `The check ${name} ${outcome === 'failed' ? 'failed' : 'was inconclusive'} (${detail}). Its output is in the stack's logs. Resume to run it again, or roll back.`;
    return { problem: { kind: 'check', message } };
  }
  return {};
}

async function runInCopy(session: Session, copy: WorkingCopy, check: Check): Promise<Probe> {
  const { stack, campaign, signal, folder } = session;
  const env = {
    ...(await session.tools()).env,
    TF_WORKSPACE: stack.workspace,
    TFWAVE_CAMPAIGN: campaign.frozen.id,
    TFWAVE_WAVE: stack.wave,
    TFWAVE_STACK: stack.name,
    TFWAVE_ROOT: stack.root,
    TFWAVE_REPOSITORY: campaign.frozen.repository,
  };
  const limits = { timeoutMs: durationMs(check.timeout), signal };
  return probeByCommand(check.run ?? [], { cwd: copy.top, env, scratch: join(folder, 'check.log'), ...limits });
}
