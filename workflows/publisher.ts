import { defineSearchAttributeKey } from '@temporalio/common';
import { upsertMemo, upsertSearchAttributes } from '@temporalio/workflow';
import { type CampaignMemo, STATE_ATTRIBUTE, WAITING_FOR_ATTRIBUTE } from './messages.js';

/** Writes only the parts of the memo that differ from the last call, as each write is a history event. */
export function createPublisher(): (memo: CampaignMemo) => void {
  const published = new Map<string, string>();
  const isNew = ([key, value]: [string, unknown]) => {
    const text = JSON.stringify(value);
    return published.get(key) !== text && Boolean(published.set(key, text));
  };
  return (memo) => {
    const changed = Object.entries(memo).filter(isNew);
    if (changed.length > 0) upsertMemo(Object.fromEntries(changed));
    const { state, waitingFor } = memo.headline;
    if (!isNew(['attributes', [state, waitingFor]])) return;
    upsertSearchAttributes([
      { key: defineSearchAttributeKey(STATE_ATTRIBUTE, 'KEYWORD'), value: state },
      { key: defineSearchAttributeKey(WAITING_FOR_ATTRIBUTE, 'KEYWORD'), value: waitingFor },
    ]);
  };
}
