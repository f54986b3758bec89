import { TfwaveError } from '../errors.js';
import { byText } from '../plan/value.js';
import { providerAddress, shortProviderAddress } from '../provider-address.js';
import { admits, compareVersions, exactVersion, isConstraint } from '../versions.js';
import { counted, listed } from '../wording.js';
import type { FoundRoot } from './findings.js';
import { grouped } from './grouped.js';

/** These sit beside a cloud's provider in most roots, and are seldom what a team means to upgrade. */
const AUXILIARY = /^hashicorp\/(random|null|local|tls|time|archive|template|external|http|cloudinit)$/;
const BUILT_IN = /^(hashicorp|terraform\.io\/builtin)\/terraform$/;

const namesProvider = ({ providers, locked }: FoundRoot, provider: string): boolean =>
  providers.includes(provider) || locked.has(provider);

/** A remote module may use it unseen, unless a lockfile shows otherwise. */
export const mayUse = (root: FoundRoot, provider: string): boolean =>
  namesProvider(root, provider) || (root.hasUnseenCode && root.locked.size === 0);

export function chooseProvider(roots: FoundRoot[], asked: string | undefined): { provider: string; why: string } {
  const users = grouped(roots, ({ providers, locked }) =>
    [...providers, ...locked.keys()].filter((each) => !BUILT_IN.test(each)),
  );
  const count = (provider: string) => users.get(provider)?.length ?? 0;
  const ranked = [...users.keys()].sort(
    (a, b) => Number(AUXILIARY.test(a)) - Number(AUXILIARY.test(b)) || count(b) - count(a) || byText(a, b),
  );
  const inUse = (providers: string[]) =>
    listed(
      providers.map((each) => `${each} (${count(each)})`),
      6,
    );
  if (asked === undefined) {
    const [provider, ...others] = ranked;
    if (!provider) {
      throw new TfwaveError(
        'no-provider',
        'No committed file names a provider.',
        'Name it with --provider, as in --provider hashicorp/aws.',
      );
    }
    const also = others.length > 0 ? ` Others: ${inUse(others)}.` : '';
    return { provider, why: `The main provider here, used in ${counted(count(provider), 'root')}.${also}` };
  }
  const address = shortProviderAddress(providerAddress(asked, 'terraform'));
  const sameName = asked.includes('/')
    ? undefined
    : ranked.find((each) => each.endsWith(`/${asked.trim().toLowerCase()}`));
  const provider = users.has(address) ? address : (sameName ?? address);
  if (roots.some((root) => mayUse(root, provider)))
    return { provider, why: `Named in ${counted(count(provider), 'root')}.` };
  throw new TfwaveError(
    'provider-unused',
    `No root uses ${provider}.`,
    `Give --provider one that is in use: ${inUse(ranked) || 'there is none'}.`,
  );
}

export interface Candidate {
  constraint?: string;
  version?: string;
  /** Nobody asked for it, and no registry was asked whether it exists. */
  guessed: boolean;
  why: string;
}

export function askedCandidate(text: string): Candidate {
  const to = text.trim();
  const why = 'As given with --to.';
  if (/^v?\d{1,9}$/.test(to)) return { constraint: `~> ${Number(to.replace('v', ''))}.0`, guessed: false, why };
  const version = exactVersion(to);
  if (version) return { version, guessed: false, why };
  if (to !== '' && isConstraint(to)) return { constraint: to.replace(/\s+/g, ' '), guessed: false, why };
  throw new TfwaveError(
    'constraint-invalid',
    `--to ${JSON.stringify(text)} is neither a version nor a constraint.`,
    'Give a version such as 6.46.0, or a quoted constraint such as "~> 6.0".',
  );
}

const versionsIn = (constraint: string): string[] =>
  (constraint.match(/\d+(\.\d+){0,2}/g) ?? []).flatMap((each) => exactVersion(each) ?? []);

/** Whether no release that the candidate could come to is newer than `locked`. */
export function isPast(locked: string, { version, constraint = '' }: Candidate): boolean {
  if (version !== undefined) return compareVersions(locked, version) >= 0;
  return !admits(constraint, locked) && versionsIn(constraint).every((each) => compareVersions(locked, each) > 0);
}

/** The major version that a root is held to. */
function majorOf({ locked, constraints }: FoundRoot, provider: string): number[] {
  const version = locked.get(provider);
  if (version) return [Number.parseInt(version, 10)];
  const all = (constraints.get(provider) ?? []).filter((each) => each.trim() && isConstraint(each)).join(', ');
  if (admits(all, '999999.0.0')) return [];
  const written = versionsIn(all);
  const majors = written.map((each) => Number.parseInt(each, 10));
  const tried = [
    ...written,
    ...majors.flatMap((major) => [major, Math.max(0, major - 1)].map((each) => `${each}.999.0`)),
  ];
  const admitted = tried.filter((each) => admits(all, each)).map((each) => Number.parseInt(each, 10));
  return admitted.sort((a, b) => b - a).slice(0, 1);
}

export function guessCandidate(roots: FoundRoot[], provider: string): Candidate {
  const majors = [...grouped(roots, (root) => majorOf(root, provider))].sort(
    ([a, ofA], [b, ofB]) => ofB.length - ofA.length || a - b,
  );
  const [usual] = majors[0] ?? [];
  if (usual === undefined) {
    return {
      constraint: '>= 0.0.1',
      guessed: true,
      why: 'No lockfile or upper bound tells the version in use, so this takes the newest release.',
    };
  }
  const spread = majors.map(([major, own]) => `${counted(own.length, 'root')} on ${major}.x`).join(', ');
  const isOut = majors.some(([major]) => major > usual);
  return {
    constraint: `~> ${usual + 1}.0`,
    guessed: true,
    why: `The next major version (${spread}).${isOut ? '' : ' It may not be released yet.'}`,
  };
}
