import { randomUUID } from 'node:crypto';
import type { Direction, Problem } from '../../domain/campaign/state.js';
import { keyedHash } from '../../domain/hashes.js';
import type { ReturnPath } from '../../domain/return-path.js';
import { originOf } from '../evidence/dossier.js';
import type { Host, StackRef } from '../host.js';
import { inSlot } from '../slots.js';
import { withSession } from '../workspace/session.js';
import { type Draft, Stopped } from './draft.js';
import { type Failure, failureOf } from './failure.js';
import { storePlan } from './make-plan.js';
import { surveyReturn } from './survey-return.js';
import { surveyUpgrade } from './survey-upgrade.js';

export interface SurveyResult {
  problem?: Problem | undefined;
  /** Whether the base branch has the candidate. Absent if the survey did not get that far. */
  merged?: boolean | undefined;
  returnPath?: ReturnPath | null | undefined;
  readsRemoteState: boolean;
  nothingToApply?: boolean;
}

/** The read-only half for one stack. A stack that cannot be surveyed is a result, not an error: the others go on. */
export const surveyStack = (host: Host, request: StackRef & { direction: Direction }): Promise<SurveyResult> =>
  inSlot(host, () =>
    withSession(host, request, async (session) => {
      const { direction } = request;
      const { dossier } = session;
      const draft: Draft = { id: randomUUID(), direction, at: Date.now() };
      try {
        const survey = await (direction === 'forward' ? surveyUpgrade : surveyReturn)(session, draft);
        if (survey) dossier.surveys.push(survey);
        await session.save();
        return {
          merged: draft.merged,
          returnPath: survey?.returnPath,
          readsRemoteState: survey?.readsRemoteState ?? false,
          nothingToApply: !survey || survey.action === 'none',
        };
      } catch (error) {
        const { step, diagnostics, problem }: Failure =
          error instanceof Stopped ? error.failure : await failureOf(session, error);
        dossier.surveys.push({
          id: draft.id,
          direction,
          at: draft.at,
          from: draft.from ?? originOf(dossier)?.from,
          digest: keyedHash(session.campaign.key, ['failed', step]),
          secrets: await session.storeSecrets(),
          baseline: draft.baseline && (await storePlan(session, draft.baseline)),
          failure: { step, diagnostics },
        });
        await session.save();
        return { problem, merged: draft.merged, readsRemoteState: false };
      }
    }),
  );
