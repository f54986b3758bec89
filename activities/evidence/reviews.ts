import type { Direction, Ref } from '../../domain/campaign/state.js';
import type { Review } from '../../domain/causes/cause.js';

/** What approvers were shown at one moment: which survey of each stack, and the causes that followed from them. */
export interface StoredReview extends Pick<Review, 'coverage' | 'unmatchedRules'> {
  direction: Direction;
  stacks: { name: string; wave: string; survey: string; digest: string }[];
  /** The list of causes, which can be large. */
  causes: Ref;
  blocked: { cause: string; summary: string; waves: string[]; count: number; addresses: string[] }[];
}

/** The record that lets evidence be exported with no server: the last review, and the contract that it was made under. */
export interface LatestReview {
  review: Ref;
  frozen: Ref;
}

export const LATEST_REVIEW = 'review';
