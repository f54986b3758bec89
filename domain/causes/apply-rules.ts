import { hashOf } from '../attribution/fingerprint.js';
import { blockAddress } from '../plan/configuration.js';
import { REDACTED } from '../redaction/redactor.js';
import { coversPath, matchesGlob } from '../risk/glob.js';
import type { Fleet, Member, Needs, ReviewedStack, Severity, UnmatchedRule } from './cause.js';
import type { Observation } from './observation.js';
import type { AllowedRule, BlockRule } from './rule-schemas.js';

export interface Judged {
  observation: Observation;
  member: Member;
  why: string[];
}

/** An address also names its instances, its deposed objects and, for a module, all that is in it. */
function coversAddress(glob: string, address: string): boolean {
  if (['', '[*', '.*', ' (deposed *'].some((rest) => matchesGlob(glob + rest, address))) return true;
  // `module.database.*` means every instance of the module too.
  return blockAddress(address) !== address && coversAddress(glob, blockAddress(address));
}

/** A key that is not shown may be the one that the rule names, in brackets or between stars. */
function mayCoverAddress(glob: string, address: string): boolean {
  if (!address.includes(REDACTED)) return coversAddress(glob, address);
  const guesses = [address, ...glob.split('*').map((part) => address.replaceAll(REDACTED, () => part))];
  return coversAddress(blockAddress(glob), address) || guesses.some((guess) => coversAddress(glob, guess));
}

function matchesObject(rule: BlockRule, { type, action }: Observation, stack: string): boolean {
  return (
    (rule.type === undefined || (type !== undefined && matchesGlob(rule.type, type))) &&
    (rule.action === undefined || rule.action === action) &&
    (rule.stacks === undefined || rule.stacks.some((glob) => matchesGlob(glob, stack)))
  );
}

/** `rule[0].days` is `rule.0.days`. */
const dottedGlob = (glob: string) => glob.replace(/\["?([^\]"]*)"?\]/g, '.$1');

function matchesPath({ path }: BlockRule, { attribute, member }: Observation): boolean {
  return path === undefined || [attribute, member.path].some((name) => name && coversPath(dottedGlob(path), name));
}

function blocks(rule: BlockRule, observation: Observation, stack: string): boolean {
  if (observation.rules === 'none' || !matchesObject(rule, observation, stack)) return false;
  const { address } = rule;
  const addresses = [observation.member.address, observation.previousAddress];
  if (address !== undefined && !addresses.some((each) => each !== undefined && mayCoverAddress(address, each)))
    return false;
  const glob = dottedGlob(rule.path ?? '').replace(/\.(?:\d+|\*)(?=\.)/g, '');
  return matchesPath(rule, observation) || (observation.touches ?? []).some((name) => coversPath(glob, name));
}

function allows(rule: AllowedRule, observation: Observation, stack: string): boolean {
  // Expecting an attribute to change is not expecting its object to be destroyed.
  if (observation.kind === 'forced-replacement' && rule.path !== undefined && rule.action === undefined) return false;
  if (rule.address !== undefined && !coversAddress(rule.address, observation.member.address)) return false;
  return observation.rules === 'all' && matchesObject(rule, observation, stack) && matchesPath(rule, observation);
}

const NEEDS: Record<Severity, Needs> = { info: 'nothing', review: 'explanation', block: 'allow-blocked' };

/** Applies the contract's rules to observations, and remembers which rules found something. */
export function createRuleBook({ allowed = [], block = [], checks = [] }: Fleet) {
  const used = new Set<AllowedRule | BlockRule>();
  const checked = new Map(checks.map(({ name, stacks }) => [name, new Set(stacks)]));

  function judge(observation: Observation, { name, wave }: ReviewedStack): Judged {
    const blocking = block.filter((rule) => blocks(rule, observation, name));
    const matching = allowed.filter((rule) => allows(rule, observation, name));
    for (const rule of [...blocking, ...matching]) used.add(rule);

    // A rule that leans on a check holds only where that check runs.
    const holds = ({ check }: AllowedRule) =>
      check === undefined ? observation.onceChecked === undefined : checked.get(check)?.has(name);
    const allowedBy = blocking.length === 0 ? matching.find(holds)?.reason : undefined;
    const own = allowedBy === undefined ? observation.severity : (observation.onceChecked ?? observation.severity);
    const severity = blocking.length > 0 ? 'block' : own;
    const { address, path, fingerprint } = observation.member;
    return {
      observation,
      why: [
        ...blocking.map(({ reason }) => `A \`block\` rule of the contract names it${reason ? `: ${reason}` : '.'}`),
        ...observation.why,
      ],
      member: {
        stack: name,
        wave,
        ...observation.member,
        severity,
        needs: observation.mustFix ? 'fix' : allowedBy === undefined ? NEEDS[severity] : 'nothing',
        allowedBy,
        blockedByRule: blocking.length > 0 || undefined,
        fingerprint: hashOf(name, address, path, severity, fingerprint),
      },
    };
  }

  const unmatched = (): UnmatchedRule[] =>
    (['allowed', 'block'] as const).flatMap((list) =>
      (list === 'allowed' ? allowed : block).flatMap((rule, index) => (used.has(rule) ? [] : [{ list, index, rule }])),
    );

  return { judge, unmatched };
}
