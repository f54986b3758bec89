import type { Headline } from '../domain/campaign/headline.js';
import type { StartRequest } from '../domain/campaign/start-request.js';
import type { CampaignState, Explanation } from '../domain/campaign/state.js';

export const CAMPAIGN_WORKFLOW = 'campaign';
export const READ_VIEW_WORKFLOW = 'readView';

// Each decision is a signal of its own name. domain/campaign/decision-schema.ts has the names and payloads.

/** The answer to a signal. `accepted` is null while the worker is still ruling on it. */
export interface Receipt {
  requestId: string;
  accepted: boolean | null;
  message: string;
}

export type CampaignInput =
  | { start: StartRequest }
  /** Opens an ended campaign again, for a rollback. */
  | { reopen: true }
  /** From continue-as-new. */
  | { carried: CampaignState; receipts: Receipt[] };

/** Readable with no worker alive, and updated in the same step as the decision that changed it. */
export interface CampaignMemo {
  headline: Headline;
  rows: string;
  explanations: Explanation[];
  receipts: Receipt[];
}

export const STATE_ATTRIBUTE = 'TfwaveState';
export const WAITING_FOR_ATTRIBUTE = 'TfwaveWaitingFor';
