/** How close to production a name says that a stack is. */
export type Stage = 'development' | 'staging' | 'unstated' | 'production';

const WORDS: [Stage, RegExp][] = [
  ['production', /^(prod|prd|production)$/],
  ['staging', /^(staging|stage|stg|preprod|preproduction|uat|acc|acceptance)$/],
  [
    'development',
    /^(dev|devel|develop|development|test|testing|tst|qa|sandbox|sbx|lab|canary|integration|nonprod|nonprd|nonproduction|nonlive)$/,
  ],
  // Also the usual name of a Terragrunt repository's top folder, so any other word comes first.
  ['production', /^live$/],
];

/** As in `stage-1`, `datadog-integration` and `acc-audit`, where these words name no environment. */
const OTHER_SENSE = /stage[-_ ]?\d|(?<=[-_])(integration|canary|lab|acc)(?![a-z])|(?<![a-z])(canary|acc)(?=[-_])/gi;

export const wordsIn = (name: string): string[] =>
  name
    .replace(/([a-z])([A-Z])/g, '$1-$2')
    .toLowerCase()
    .replace(/(?<![a-z])(non|pre)[-_ ](?=prod|prd|live)/g, '$1')
    .split(/[^\p{L}]+/u)
    .filter(Boolean);

/** A name with words of several stages counts as the most careful of them. */
export function stageOf(name: string): Stage {
  const words = wordsIn(name.replace(OTHER_SENSE, '-'));
  return WORDS.find(([, pattern]) => words.some((word) => pattern.test(word)))?.[0] ?? 'unstated';
}

export const isNonProduction = (stage: Stage): boolean => stage === 'development' || stage === 'staging';
