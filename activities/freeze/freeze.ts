import { randomBytes } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { idInUse, readStartRequest, type StartRequest } from '../../domain/campaign/start-request.js';
import type { Outline, Person, Ref } from '../../domain/campaign/state.js';
import { checkContract } from '../../domain/contract/read-contract.js';
import { subjectOf } from '../../domain/contract/targets.js';
import { durationMs } from '../../domain/duration.js';
import { TfwaveError } from '../../domain/errors.js';
import { canonicalJson, sha256 } from '../../domain/hashes.js';
import { sameProvider } from '../../domain/provider-address.js';
import { type Frozen, type FrozenStack, OWNERSHIP, type Ownership, openCampaign } from '../evidence/frozen.js';
import { holdStacks } from '../evidence/holds.js';
import { EvidenceStore } from '../evidence/store.js';
import { type CampaignRef, type Host, workFolder } from '../host.js';
import { requireFreeBranches } from '../landing/branch.js';
import { senderOf } from '../signing/sender.js';
import { requireIgnoredInputs } from './absent-inputs.js';
import { freezeContract } from './freeze-contract.js';
import { currentCode, requireOnBase, requireWayToLand, servedRepository } from './served-repository.js';

/** If this fails, nothing of the campaign remains and its id is free. */
export async function freeze(
  host: Host,
  { id, nonce, request }: { id: string; nonce: string; request: StartRequest },
): Promise<{ outline: Outline; startedBy: Person; surveyOnly: boolean }> {
  const start = readStartRequest(request);
  const startedBy = await senderOf(host, { id }, 'start', request);
  const contract = checkContract(start.contract);
  const served = await servedRepository(host, start, contract);
  const store = new EvidenceStore(host.home, id);
  const owner = await store.read<Ownership>(OWNERSHIP);
  // This also keeps a signed start from being good twice.
  if (owner && owner.nonce !== nonce) throw idInUse(id);

  try {
    const { commit, fixesCommit, surveyOnly } = start;
    await requireWayToLand(host, served, { id, landing: contract.landing });
    await requireOnBase(served, commit, await currentCode(served, fixesCommit));
    const source = { ...served, id, commit, fixesCommit, startedBy: startedBy.name, startedAt: Date.now() };
    const frozen = await freezeContract(host, { ...source, contract });
    await requireIgnoredInputs(host.home, frozen, movingStacks(frozen));
    requireEnoughApprovers(frozen, startedBy);
    await requireFreeBranches(frozen);
    await hold(host, frozen);
    const ref = await store.putJson(frozen);
    await store.write(OWNERSHIP, { nonce, frozen: ref, key: randomBytes(32).toString('hex') } satisfies Ownership);
    return { outline: outlineOf(host, frozen, ref), startedBy, surveyOnly };
  } catch (error) {
    await rm(workFolder(host.home, id), { recursive: true, force: true });
    throw error;
  }
}

export async function freezeAmendment(
  host: Host,
  request: { campaign: CampaignRef; contract: unknown; fixesCommit?: string | undefined },
): Promise<{ outline: Outline; changes: string[] }> {
  const { store, frozen: earlier } = await openCampaign(host.home, request.campaign);
  const contract = checkContract(request.contract);
  if (!sameProvider(subjectOf(contract), subjectOf(earlier.contract)) || contract.engine !== earlier.contract.engine) {
    throw new TfwaveError(
      'bad-amendment',
      'An amendment cannot change the provider or the engine.',
      'Start another campaign for that.',
    );
  }
  if (contract.landing !== earlier.contract.landing) {
    throw new TfwaveError(
      'bad-amendment',
      `An amendment cannot change landing, which is ${earlier.contract.landing}.`,
      'Keep it. A change counts as merged however it reaches the base branch.',
    );
  }
  const { id, repository, base, remote, origin, ignoredFiles, startedBy, startedAt } = earlier;
  const source = {
    id,
    repository,
    base,
    remote,
    origin,
    ignoredFiles,
    startedBy,
    startedAt,
    contract,
    commit: await currentCode(earlier, request.fixesCommit),
    fixesCommit: request.fixesCommit,
  };
  const frozen = await freezeContract(host, source, earlier);
  await requireIgnoredInputs(host.home, frozen, movingStacks(frozen));
  requireEnoughApprovers(frozen, { name: startedBy });
  await hold(host, frozen);
  return { outline: outlineOf(host, frozen, await store.putJson(frozen)), changes: changesBetween(earlier, frozen) };
}

/** In full, because this is what the approvers of an amendment read. */
function changesBetween(earlier: Frozen, amended: Frozen): string[] {
  const settings = ({ contract: { change, ...rest }, fixesCommit, commit }: Frozen) =>
    new Map(
      Object.entries({
        ...rest,
        'the commit of the fixes': fixesCommit,
        'the commit of the policies': rest.policies.length > 0 ? commit : undefined,
      })
        .concat(Object.entries(change).map(([key, value]) => [`change.${key}`, value] as never))
        .map(([key, value]) => [key, canonicalJson(value ?? null)]),
    );
  const [before, after] = [settings(earlier), settings(amended)];
  const changed = [...new Set([...before.keys(), ...after.keys()])].filter((key) => before.get(key) !== after.get(key));
  return changed.map((key) => `${key} from ${before.get(key) ?? null} to ${after.get(key) ?? null}`);
}

function movingStacks({ stacks, roots }: Frozen): FrozenStack[] {
  const moving = new Set(roots.filter(({ from }) => from).map(({ path }) => path));
  return stacks.filter(({ root }) => moving.has(root));
}

const hold = (host: Host, frozen: Frozen) => holdStacks(host, frozen, movingStacks(frozen));

function requireEnoughApprovers({ contract: { approvals } }: Frozen, starter: Person): void {
  const others = approvals.from.filter((name) => name.toLowerCase() !== starter.name.toLowerCase());
  if (approvals.from.length === 0 || others.length >= approvals.required) return;
  throw new TfwaveError(
    'too-few-approvers',
    `A gate needs ${approvals.required} of the named approvers, and ${starter.name}, who starts the campaign, cannot be one.`,
    'Name another approver, or have someone else start it.',
  );
}

function outlineOf(host: Host, frozen: Frozen, ref: Ref): Outline {
  const { approvals, rollback } = frozen.contract;
  const moving = new Set(frozen.roots.filter(({ from }) => from).map(({ path }) => path));
  return {
    frozen: ref,
    provider: subjectOf(frozen.contract),
    version: frozen.candidate.version,
    stacks: frozen.stacks.map(({ name, root, wave, dependsOn, checks, definition, workspace, backendConfig }) => ({
      name,
      root,
      wave,
      dependsOn,
      definition,
      place: sha256(canonicalJson([root, workspace, backendConfig])).slice(0, 8),
      hasChecks: checks.length > 0,
      needed: moving.has(root),
    })),
    waves: frozen.waves,
    rootsLeftOut: [...new Set(frozen.leftOut.map(({ root }) => root).filter((root) => moving.has(root)))],
    approvals: {
      required: approvals.required,
      from: approvals.from,
      remindAfterMs: durationMs(approvals.remind_after),
    },
    rollback: {
      owner: rollback.owner,
      deadlineMs: rollback.deadline === undefined ? undefined : durationMs(rollback.deadline),
    },
    parallel: host.parallel,
  };
}
