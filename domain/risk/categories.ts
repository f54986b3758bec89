import type { RiskRow } from '../causes/rule-schemas.js';

export type Category = RiskRow['category'];

/** `blocks`: a real change blocks. The other categories raise a cause in the list and say why. */
export const CATEGORIES: Record<Category, { blocks: boolean; why: string }> = {
  identity: { blocks: true, why: 'It changes who can do what.' },
  secrets: { blocks: true, why: 'It changes a credential: whatever holds the old one stops working.' },
  network: { blocks: true, why: 'It changes what can reach what.' },
  encryption: { blocks: true, why: 'It changes how data is encrypted.' },
  'public-access': { blocks: true, why: 'It changes what is open to the public.' },
  'deletion-protection': { blocks: true, why: 'It changes what guards data against deletion.' },
  scope: { blocks: true, why: 'It changes the account, project or region.' },
  diagnostics: { blocks: false, why: 'It changes what is logged or watched: a gap cannot be filled afterwards.' },
  unrestorable: { blocks: false, why: 'Creating it again does not bring back what it holds.' },
};

/** Names separated by white space, which keeps the tables short. */
export const names = (text: string): string[] => text.trim().split(/\s+/);
