import pLimit from 'p-limit';
import type { JournalEntry } from '../domain/campaign/journal.js';
import { supervised } from './boundary.js';
import { runChecks } from './checks/run-checks.js';
import { writeJournalEntry } from './evidence/journal.js';
import { closeCampaign, discardCampaign, loadEndedCampaign } from './evidence/lifecycle.js';
import { EvidenceStore } from './evidence/store.js';
import { readViewPage, type ViewPageRequest } from './evidence/view-pages.js';
import { freeze, freezeAmendment } from './freeze/freeze.js';
import { forgetTips } from './git/remote-tip.js';
import type { Host, HostSettings } from './host.js';
import { awaitMerge, openBranch } from './landing/branch.js';
import { dropBranches } from './landing/drop-branches.js';
import { applyStack } from './rollout/apply-stack.js';
import { beginRollback } from './rollout/begin-rollback.js';
import { clearApply } from './rollout/clear-apply.js';
import { planAgain } from './rollout/plan-again.js';
import { identify } from './signing/sender.js';
import { reviewCampaign } from './survey/review-campaign.js';
import { surveyStack } from './survey/survey-stack.js';

export function createActivities(settings: HostSettings) {
  const host: Host = { ...settings, slot: pLimit(settings.parallel) };
  /** Retried until it works. Without it the campaign could not even pause, so a full disk only makes it wait. */
  const insistent =
    <Input, Output>(activity: (host: Host, input: Input) => Promise<Output>) =>
    (input: Input) =>
      activity(host, input);
  const step = <Input, Output>(activity: (host: Host, input: Input) => Promise<Output>) =>
    supervised(insistent(activity));

  return {
    freeze: step(freeze),
    freezeAmendment: step(freezeAmendment),
    surveyStack: step(surveyStack),
    reviewCampaign: step(reviewCampaign),
    clearApply: step(clearApply),
    applyStack: step(applyStack),
    planAgain: step(planAgain),
    runChecks: step(runChecks),
    openBranch: step(openBranch),
    awaitMerge: step(awaitMerge),
    dropBranches: step(dropBranches),
    beginRollback: step(beginRollback),
    loadEndedCampaign: step(loadEndedCampaign),
    readViewPage: step(({ home }, request: ViewPageRequest) => readViewPage(home, request)),
    identify: (signal: Parameters<typeof identify>[1]) => identify(host, signal).finally(forgetTips),
    record: insistent(({ home }, { id, index, entry }: { id: string; index: number; entry: JournalEntry }) =>
      writeJournalEntry(new EvidenceStore(home, id), index, entry),
    ),
    closeCampaign: insistent(closeCampaign),
    discardCampaign: insistent(discardCampaign),
  };
}

export type Activities = ReturnType<typeof createActivities>;
