import type { RiskRow } from '../causes/rule-schemas.js';
import { ANY_PROVIDER, DESCRIPTIVE } from './any-provider.js';
import { AWS } from './aws.js';
import { AZURERM } from './azurerm.js';
import { CATEGORIES, type Category } from './categories.js';
import { coversPath, matchesGlob } from './glob.js';
import { GOOGLE } from './google.js';

export interface Risk {
  category: Category;
  blocks: boolean;
  why: string;
}

/** The risks of changing an attribute of a type or, without an attribute, an object of that type as a whole. */
export type RiskTable = (type: string, attribute?: string) => Risk[];

export const BUILT_IN_RISKS: RiskRow[] = [...AWS, ...AZURERM, ...GOOGLE, ...ANY_PROVIDER];

const anyOf = (globs: string[], text: string) => globs.some((glob) => matchesGlob(glob, text));

function applies({ types, paths }: RiskRow, type: string, steps: string[] | undefined): boolean {
  if (types && !anyOf(types, type)) return false;
  if (!paths) return true;
  const covers = (glob: string) =>
    glob.includes('.')
      ? coversPath(glob.replace(/\.\d+(?=\.|$)/g, ''), steps?.join('.') ?? '')
      : steps?.some((step) => matchesGlob(glob, step));
  return steps !== undefined && paths.some(covers);
}

export function createRiskTable(extra: RiskRow[]): RiskTable {
  const known = new Map<string, Risk[]>();
  const lookUp: RiskTable = (type, attribute) => {
    const steps = attribute?.split('.');
    // A firewall's source and target tags select machines: they are no labels.
    const descriptive = steps?.some((step) => anyOf(DESCRIPTIVE, step) && !/^(source|target)_tags$/.test(step));
    const rows = [...extra, ...(descriptive ? [] : BUILT_IN_RISKS)].filter((row) => applies(row, type, steps));
    return rows
      .filter(({ category }, index) => rows.findIndex((row) => row.category === category) === index)
      .map(({ category, why }) => ({ category, ...CATEGORIES[category], ...(why && { why }) }));
  };
  return (type, attribute) => {
    const key = `${type} ${attribute ?? ''}`;
    const risks = known.get(key) ?? lookUp(type, attribute);
    known.set(key, risks);
    return risks;
  };
}
