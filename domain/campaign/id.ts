import type { Contract } from '../contract/schema.js';
import { subjectOf } from '../contract/targets.js';
import { TfwaveError } from '../errors.js';

/** An id is also a folder's name and part of a branch's. */
export function checkId(id: string): string {
  if (/^[a-z0-9][\w.-]{0,62}$/i.test(id) && !/\.\.|\.$|\.lock$/.test(id)) return id;
  throw new TfwaveError(
    'bad-id',
    `${JSON.stringify(id.slice(0, 80))} cannot be a campaign's id.`,
    'Use up to 63 letters, digits, dots and dashes, such as aws-6.',
  );
}

/** `aws-6` for hashicorp/aws at `~> 6.0`. */
export function defaultId(contract: Contract): string {
  const { candidate_cli, candidate_version, candidate_constraint } = contract.change;
  const version = /\d+(\.\d+)*/.exec(candidate_cli ?? candidate_version ?? candidate_constraint ?? '')?.[0] ?? 'next';
  return `${subjectOf(contract).split('/').at(-1)}-${version.replace(/(\.0)+$/, '')}`;
}
