import type { Footprint } from '../activities/evidence/footprint.js';
import type { GateHeadline, Headline, StackRow } from '../domain/campaign/headline.js';
import { AMENDMENT_GATE, type Problem, ROLLBACK_GATE } from '../domain/campaign/state.js';
import type { Needs } from '../domain/causes/cause.js';
import { listed } from '../domain/wording.js';

export interface NextStep {
  /** Ready for a POSIX shell. Only a reason, written WHY, and a file, written FILE, are left to fill in. */
  command: string;
  purpose: string;
}

export interface Guidance {
  /** Who has to act before the campaign goes on. */
  awaiting: string | null;
  /** The likeliest first. */
  next: NextStep[];
}

/** The headline is enough. With more, the commands are more exact. */
export interface Situation extends Headline {
  gate: (GateHeadline & { causes?: { id: string; needs: Needs; stacks: string[] }[] }) | null;
  campaign?: { repository: string; base: string; remote?: string | undefined } | null;
  stacks?: Pick<StackRow, 'appliedUnmerged' | 'canTurnBack' | 'touched' | 'turnedBack'>[];
  turnedBack?: Pick<Footprint, 'stack' | 'wayBack'>[];
  /** Set when no worker is there: the kind of server that lacks one. */
  noWorker?: 'embedded' | 'external' | null;
}

const shellWord = (word: string) => (/^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

export const commandLine = (...words: string[]): string => words.map(shellWord).join(' ');

const step = (purpose: string, ...words: string[]): NextStep => ({ command: commandLine(...words), purpose });
const tfwave = (purpose: string, ...words: string[]) => step(purpose, 'tfwave', ...words);
/** A folder's name can start with a dash, and must not pass for an option. */
export const asArgument = (stack: string) => (stack.startsWith('-') ? `./${stack}` : stack);

const WHY = ['--reason', 'WHY'];
const MOST_STACKS = 3;

export const follow = (id: string): NextStep => tfwave('follow it until it needs someone', 'status', id, '--wait');

/** The command that settles causes with these needs, if one can. */
export function explainCommand(id: string, causes: string[], needs: Needs): string | undefined {
  if (causes.length === 0 || needs === 'nothing' || needs === 'fix') return undefined;
  return commandLine(
    'tfwave',
    'explain',
    id,
    ...causes,
    ...WHY,
    ...(needs === 'allow-blocked' ? ['--allow-blocked'] : []),
  );
}

export const startWorker = (server: 'embedded' | 'external'): NextStep =>
  server === 'embedded' ? tfwave('start the worker', 'up', '--detach') : tfwave('start a worker', 'worker');

/** Who a campaign waits for, and the commands that it would accept now. */
export function guidanceFor(situation: Situation): Guidance {
  const { awaiting, next } = withWorker(situation);
  const { noWorker } = situation;
  return noWorker ? { awaiting: awaiting ?? 'a worker', next: [startWorker(noWorker), ...next] } : { awaiting, next };
}

function withWorker(situation: Situation): Guidance {
  const { id, state, waitingFor, gate } = situation;
  if (state === 'running') return { awaiting: null, next: [follow(id)] };
  if (state !== 'waiting') return { awaiting: null, next: afterTheEnd(situation) };
  if (waitingFor === 'approval' && gate)
    return { awaiting: approversOf(situation, gate), next: atGate(situation, gate) };
  if (waitingFor === 'merge') {
    const awaiting = `someone who can merge into ${situation.campaign?.base ?? 'the base branch'}`;
    return { awaiting, next: [...merging(situation), tfwave('have the merge noticed at once', 'resume', id)] };
  }
  const owner = situation.wait?.rollbackDeadline || situation.rollingBack ? situation.rollbackOwner : null;
  const awaiting = owner ? `the rollback owner, ${owner}` : `the operator, ${situation.startedBy}`;
  return { awaiting, next: atPause(situation) };
}

function approversOf({ startedBy, rollbackOwner }: Situation, gate: GateHeadline): string {
  if (gate.wave === ROLLBACK_GATE) return rollbackOwner ? `${rollbackOwner}, or anyone on call` : 'anyone on call';
  const missing = gate.required - gate.approvedBy.length;
  const more = gate.approvedBy.length > 0 ? ' more' : '';
  if (gate.approvers.length === 0) return `${missing}${more} ${missing === 1 ? 'approver' : 'approvers'}`;
  const barred = [...gate.approvedBy, ...(gate.wave === AMENDMENT_GATE ? [] : [startedBy])];
  const left = gate.approvers.filter((name) => !barred.some((other) => other.toLowerCase() === name.toLowerCase()));
  if (left.length < missing) return `${missing}${more} of the approvers, but too few of them may still approve`;
  return left.length === missing ? listed(left) : `${missing}${more} of ${listed(left)}`;
}

function atGate({ id, problems, turnedBack = [] }: Situation, gate: NonNullable<Situation['gate']>): NextStep[] {
  const { wave, digest, unexplained, causes = [] } = gate;
  const approve = (purpose: string) => tfwave(purpose, 'approve', id, '--digest', digest);
  const reject = tfwave('or turn it down', 'reject', id, ...WHY);
  if (unexplained.length === 0) {
    const inverted = turnedBack.filter(({ wayBack }) => wave === ROLLBACK_GATE && wayBack === 'inverse-plan');
    const reading = inverted
      .slice(0, MOST_STACKS)
      .map(({ stack }) => tfwave('read its inverse plan', 'show', id, asArgument(stack)));
    return [...reading, approve(wave === AMENDMENT_GATE ? 'amend the contract' : 'apply exactly these plans'), reject];
  }

  const open = new Set(unexplained);
  const needing = (...needs: Needs[]) => causes.filter((cause) => open.has(cause.id) && needs.includes(cause.needs));
  const explain = (purpose: string, needs: Needs) => {
    const command = explainCommand(
      id,
      needing(needs).map((cause) => cause.id),
      needs,
    );
    return command ? [{ command, purpose }] : [];
  };
  const blockedStacks = [...new Set(needing('allow-blocked', 'fix').flatMap(({ stacks }) => stacks))];
  const failed = new Set(problems.map(({ stack }) => stack));
  return [
    tfwave('read what differs, and why', 'causes', id, '--wave', wave),
    ...explain('record why these are safe', 'explanation'),
    ...blockedStacks
      .slice(0, MOST_STACKS)
      .flatMap((stack) => [
        tfwave('see what blocks it', failed.has(stack) ? 'logs' : 'show', id, asArgument(stack)),
        tfwave('leave it out', 'skip', id, asArgument(stack), ...WHY),
      ]),
    ...explain('or let the blocked changes happen', 'allow-blocked'),
    ...(needing('fix').length > 0 ? [tfwave('or bring in fixes', 'amend', id, 'FILE')] : []),
    approve('once every cause is settled'),
  ];
}

function merging({ branch, pullRequest, campaign }: Situation): NextStep[] {
  if (!branch) return [];
  const [, project, number] = /^(.*)\/-\/merge_requests\/(\d+)$/.exec(pullRequest ?? '') ?? [];
  if (project && number) return [step('merge the merge request', 'glab', 'mr', 'merge', number, '--repo', project)];
  if (pullRequest) return [step('merge the pull request', 'gh', 'pr', 'merge', pullRequest)];
  if (!campaign) return [step('on the base branch', 'git', 'merge', branch)];
  if (campaign.remote) {
    return [
      step('in your checkout, go to the base branch', 'git', 'switch', campaign.base),
      step('take the change', 'git', 'pull', '--no-rebase', 'origin', branch),
      step('land it', 'git', 'push', 'origin', campaign.base),
    ];
  }
  const git = ['git', '-C', campaign.repository];
  return [
    step('go to the base branch', ...git, 'switch', campaign.base),
    step('land the change', ...git, 'merge', branch),
  ];
}

function atPause(situation: Situation): NextStep[] {
  const { id, problems, rollingBack, branch, stacks = [] } = situation;
  const isInDoubt = ({ kind }: Problem) => kind === 'unknown-outcome';
  const inDoubt = problems.filter(isInDoubt);
  const shown = (inDoubt.length > 0 ? inDoubt : problems).slice(0, MOST_STACKS);
  const canResume = inDoubt.length === 0 && !branch;
  const canRollBack = stacks.some(({ touched, canTurnBack, turnedBack }) => touched && canTurnBack && !turnedBack);
  return [
    ...shown.map(({ stack }) => tfwave('see what happened', 'logs', id, asArgument(stack))),
    ...(canResume ? [tfwave(problems.length > 0 ? 'try again, once it is mended' : 'go on', 'resume', id)] : []),
    ...merging(situation),
    ...shown.flatMap((problem) => {
      const stack = asArgument(problem.stack);
      if (!isInDoubt(problem))
        return [tfwave(rollingBack ? 'record what remains' : 'go on without it', 'skip', id, stack, ...WHY)];
      return [
        tfwave('if the apply went through', 'resolve', id, stack, '--applied'),
        tfwave('if it did not, or only in part', 'resolve', id, stack, '--replan'),
      ];
    }),
    ...(canRollBack ? [tfwave('see what a rollback would do', 'rollback', id, '--dry-run')] : []),
    tfwave('end the campaign here', 'abort', id),
  ];
}

function afterTheEnd({ id, stacks = [] }: Situation): NextStep[] {
  const stranded = stacks.some(({ appliedUnmerged, canTurnBack }) => appliedUnmerged && canTurnBack);
  return [
    ...(stranded ? [tfwave('see how to undo what is applied', 'rollback', id, '--dry-run')] : []),
    tfwave('export the record', 'evidence', id),
  ];
}
