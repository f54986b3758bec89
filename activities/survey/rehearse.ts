import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { canonicalJson } from '../../domain/hashes.js';
import { readingQuestions } from '../../domain/terraform/reading-questions.js';
import { providerContent, withCheckResults } from '../../domain/terraform/state.js';
import { CommandFailure, isConfigurationFault } from '../terraform/terraform.js';
import type { Layout } from '../workspace/layout.js';
import type { Session } from '../workspace/session.js';
import { type State, WorkingCopy } from '../workspace/working-copy.js';
import { embeddedState, type MadePlan } from './make-plan.js';
import { shareRehearsal } from './shared-answers.js';

const STEP = 'return-path rehearsal';

interface Survey {
  before: Layout;
  after: Layout;
  state: State;
  baseline: MadePlan | undefined;
  candidate: MadePlan;
}

/** Asks whether the old toolchain reads the state that the new one would write. `rehearsed` identifies that state. */
export async function rehearse(session: Session, { before, after, state, baseline, candidate }: Survey) {
  const next = embeddedState(candidate.file) ?? (await refreshed(session, after, state.text));
  if (before.cli !== after.cli) {
    return {
      reads: await oldToolchainReads(session, before, withCheckResults(next, [...candidate.plan.checks.keys()])),
    };
  }
  const old = baseline && embeddedState(baseline.file);
  const ask = () => oldToolchainReads(session, before, next);
  const toolchain = canonicalJson([
    before.from.providers.map(({ version }) => version),
    before.lock.entries.map(({ source, version }) => [source, version]),
    baseline?.plan.cliVersion,
  ]);
  const questions =
    old === undefined ? undefined : readingQuestions(old, next).map((question) => `${toolchain} ${question}`);
  return {
    reads: await (questions ? shareRehearsal(session.campaign, questions, ask) : ask()),
    rehearsed: providerContent(next),
  };
}

export async function oldToolchainReads(session: Session, baseline: Layout, state: string): Promise<boolean> {
  try {
    return await onStage(session, baseline, state, async (stage) => {
      const options = {
        out: join(stage.directory, 'rehearsal.tfplan'),
        varFiles: session.stack.varFiles,
        refresh: false,
      };
      const { failed, diagnostics } = await (await stage.terraform()).plan(STEP, options);
      if (failed) throw new CommandFailure(STEP, diagnostics);
      return true;
    });
  } catch (error) {
    // Lost credentials say nothing about the state.
    if (isConfigurationFault(error)) return false;
    throw error;
  }
}

/** An encrypted plan does not give up its state, so the new toolchain writes one into a file of the rehearsal's own. */
const refreshed = (session: Session, candidate: Layout, state: string): Promise<string> =>
  onStage(session, candidate, state, async (stage) => {
    await (await stage.terraform()).refresh(STEP, session.stack.varFiles);
    return (await stage.state()).text;
  });

/** A copy of its own, with the backend replaced by a file. */
async function onStage<T>(
  session: Session,
  layout: Layout,
  state: string,
  work: (stage: WorkingCopy) => Promise<T>,
): Promise<T> {
  session.step(STEP);
  const stage = new WorkingCopy(session, 'rehearsal');
  const { downloads } = new WorkingCopy(session);
  try {
    await stage.buildOn(layout, state, async () => {
      // Terragrunt's downloads fit only the path that they were made at.
      const canShare = !session.campaign.frozen.contract.terragrunt && existsSync(downloads);
      if (canShare) await cp(downloads, stage.downloads, { recursive: true, verbatimSymlinks: true });
    });
    return await work(stage);
  } finally {
    await stage.remove();
  }
}
