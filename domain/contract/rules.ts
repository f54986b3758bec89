import type { Contract } from './schema.js';

type Rule<Key extends 'allowed' | 'block'> = Exclude<Contract[Key][number], string>;

export interface ChecklistItem {
  section: 'allowed' | 'block' | 'evidence';
  text: string;
}

/** The rules that a program can apply. */
export const rulesOf = (contract: Contract): { allowed: Rule<'allowed'>[]; block: Rule<'block'>[] } => ({
  allowed: contract.allowed.filter((rule) => typeof rule !== 'string'),
  block: contract.block.filter((rule) => typeof rule !== 'string'),
});

/** The sentences, which only a person can judge. */
export const checklistOf = (contract: Contract): ChecklistItem[] =>
  (['allowed', 'block', 'evidence'] as const).flatMap((section) =>
    contract[section].flatMap((text) => (typeof text === 'string' ? [{ section, text }] : [])),
  );
