import { guidanceFor } from '../../client/next-steps.js';
import type { CampaignStatus } from '../../client/status.js';

export const NOW = Date.parse('2027-01-01T12:00:00Z');

export const stack = (name: string, more = {}) => ({
  name,
  root: name,
  wave: 'canary',
  from: '5.100.0',
  state: 'surveyed',
  verdict: 'clean',
  returnPath: 'open',
  touched: false,
  merged: false,
  appliedUnmerged: false,
  held: false,
  canTurnBack: true,
  ...more,
});

export const applied = (name: string, more = {}) =>
  stack(name, { state: 'verified', touched: true, appliedUnmerged: true, held: true, ...more });

export const cause = (id: string, needs: string, stacks = ['envs/dev']) => ({
  id,
  needs,
  stacks,
  stackCount: stacks.length,
  origin: 'upgrade',
  severity: needs === 'explanation' ? 'review' : 'block',
  summary: `summary of ${id}`,
});

export const wait = (more = {}) => ({
  id: 'wait-1',
  since: '2027-01-01T11:00:00.000Z',
  dueAt: '2027-01-01T15:00:00.000Z',
  overdue: false,
  rollbackDeadline: false,
  ...more,
});

export function status(more = {}): CampaignStatus {
  const base = {
    id: 'aws-6',
    provider: 'registry.terraform.io/hashicorp/aws',
    version: '6.46.0',
    startedBy: 'ops@example.com',
    state: 'running',
    rollingBack: false,
    waitingFor: null,
    reason: null,
    wait: null,
    gate: null,
    branch: null,
    pullRequest: null,
    delay: null,
    rollbackOwner: null,
    problems: [],
    notices: [],
    counts: { surveyed: 1 },
    campaign: { repository: '/srv/infra', base: 'main', leftOut: [], checklist: [] },
    stacks: [stack('envs/dev')],
    turnedBack: [],
    noWorker: null,
    ...more,
  } as unknown as CampaignStatus;
  const appliedUnmerged = base.stacks.filter((each) => each.appliedUnmerged).map(({ name }) => name);
  return { ...base, appliedUnmerged, ...guidanceFor(base) };
}

export const waiting = (waitingFor: string, more = {}) =>
  status({ state: 'waiting', waitingFor, wait: wait(), ...more });

export const atGate = (gate = {}, more = {}) =>
  waiting('approval', {
    gate: { wave: 'canary', digest: 'd1', unexplained: [], required: 1, approvers: [], approvedBy: [], ...gate },
    ...more,
  });
