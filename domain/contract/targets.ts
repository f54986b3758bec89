import type { Contract } from './schema.js';

/** A provider that the campaign moves. */
export interface Target {
  provider: string;
  current_lock?: string | undefined;
  candidate_constraint?: string | undefined;
  candidate_version?: string | undefined;
}

/** The contract's provider first, then those coupled to it. A CLI upgrade has none. */
export function targetsOf({ change }: Contract): Target[] {
  const { provider, current_lock, candidate_constraint, candidate_version, coupled } = change;
  return provider === undefined
    ? []
    : [{ provider, current_lock, candidate_constraint, candidate_version }, ...coupled];
}

/** What the campaign upgrades: `hashicorp/aws`, or `terraform`. */
export const subjectOf = ({ change, engine }: Contract): string => change.provider ?? engine;
