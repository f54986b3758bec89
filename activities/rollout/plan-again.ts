import type { Problem } from '../../domain/campaign/state.js';
import { judgeSecondPlan } from '../../domain/convergence.js';
import { secretsOfPlans } from '../../domain/redaction/index.js';
import type { ReturnPath } from '../../domain/return-path.js';
import { providerContent, sameState } from '../../domain/terraform/state.js';
import { listed } from '../../domain/wording.js';
import { effectiveApplies, hasChangedRemotely, originOf, type Survey } from '../evidence/dossier.js';
import { tipOf } from '../git/repository.js';
import type { Host, StackRef } from '../host.js';
import { inSlot } from '../slots.js';
import { compareWith } from '../survey/compare.js';
import { failureOf } from '../survey/failure.js';
import { loadPlan, makePlan, storePlan } from '../survey/make-plan.js';
import { stateToPlanOn } from '../survey/real-state.js';
import { oldToolchainReads } from '../survey/rehearse.js';
import { beyondBaseline } from '../survey/survey-return.js';
import { currentCopy } from '../workspace/current-copy.js';
import { layOut } from '../workspace/layout.js';
import { type Session, withSession } from '../workspace/session.js';
import type { State } from '../workspace/working-copy.js';

export interface SecondPlanResult {
  problem?: Problem | undefined;
  returnPath?: ReturnPath | undefined;
}

const stop = (message: string): Problem => ({ kind: 'second-plan', message });

/** The second plan, and a second look at the return path, now on the real state. */
export const planAgain = (host: Host, request: StackRef): Promise<SecondPlanResult> =>
  inSlot(host, () =>
    withSession(host, request, async (session) => {
      const result = await verify(session).catch(async (error: unknown) => ({
        problem: stop((await failureOf(session, error)).problem.message),
      }));
      await session.save();
      return result;
    }),
  );

async function verify(session: Session): Promise<SecondPlanResult> {
  const { dossier } = session;
  const [survey, applied, origin] = [
    dossier.surveys.at(-1),
    effectiveApplies(dossier).at(-1),
    originOf(dossier)?.baseline,
  ];
  if (!survey || survey.failure || !applied || !origin) throw new Error('there is no apply to verify');
  const isFirstLook = !dossier.secondPlans.some(({ at }) => at > applied.at);
  // At first, judge the code that was applied. After a person's mend or a colleague's apply, judge the base branch.
  const copy = await currentCopy(
    session,
    async (kept) => isFirstLook && sameState((await kept.state()).mark, applied.after),
  );
  const state = await stateToPlanOn(session, copy);
  const made = await makePlan(session, copy, 'second plan');
  const baseline = await loadPlan(session, origin);
  session.hide(secretsOfPlans([baseline, made.plan]));
  const first = survey.planned ? await loadPlan(session, survey.planned) : baseline;
  const judged = judgeSecondPlan({ baseline, applied: first, second: made.plan });
  const { direction } = survey;
  const reference = { plan: baseline, warnings: origin.warnings, stateMoved: true };
  // What the baseline planned too is excused only once an apply has shown that it never converges.
  const isUnproven = applied.outcome !== 'applied';
  const remaining =
    direction === 'back'
      ? beyondBaseline(compareWith(session, reference, made, survey.volatile))
      : judged.outcome === 'keeps-changing' || isUnproven
        ? judged.changes.map(
            ({ action, address, paths }) => `${action} ${address}${paths.length > 0 ? ` (${listed(paths, 5)})` : ''}`,
          )
        : [];
  const outcome = remaining.length > 0 ? 'keeps-changing' : judged.outcome === 'empty' ? 'empty' : 'explained';
  const changes = judged.changes.map((change) => ({
    ...change,
    address: session.redact(change.address),
    paths: change.paths.map((path) => session.redact(path)),
  }));
  dossier.secondPlans.push({ changes, outcome, direction, at: Date.now(), plan: await storePlan(session, made) });

  const worsened = direction === 'forward' ? await lookBackAgain(session, survey, state) : undefined;
  const messages = [
    ...(remaining.length > 0
      ? [
          direction === 'forward'
            ? `The second plan keeps changing: ${session.redact(listed(remaining))}. ${isUnproven ? 'So the apply was not complete. Resolve the stack with --replan' : 'Commit a mend and resume'}, skip the stack, or roll back.`
            : `The old toolchain does not yet plan as at the baseline: ${session.redact(listed(remaining))}. Resume for another inverse plan, or skip the stack to record what remains.`,
        ]
      : []),
    ...(worsened
      ? [
          `The return path was judged open, but the old provider cannot read the state that the apply wrote: it is ${worsened}. Resume only if you accept that.`,
        ]
      : []),
  ];
  return {
    problem: messages.length > 0 ? stop(messages.join('\n')) : undefined,
    returnPath: direction === 'forward' ? dossier.returnPathAfter : undefined,
  };
}

/** The rehearsal before the apply could not see what the planned changes write. Returns a path that is worse than promised. */
async function lookBackAgain(session: Session, survey: Survey, state: State): Promise<ReturnPath | undefined> {
  const { dossier, campaign } = session;
  const promised = dossier.returnPathAfter ?? survey.returnPath;
  if (promised === 'restore' || promised === 'none') return undefined;
  const reads =
    (promised === 'open' && providerContent(state.text) === survey.rehearsed) ||
    (await oldToolchainReads(session, await layOut(session, await tipOf(campaign.frozen), 'baseline'), state.text));
  dossier.returnPathAfter = reads ? 'open' : hasChangedRemotely(dossier) ? 'none' : 'restore';
  return promised === 'open' && !reads ? dossier.returnPathAfter : undefined;
}
