import { LRUCache } from 'lru-cache';
import { durationMs } from '../../domain/duration.js';
import { canonicalJson } from '../../domain/hashes.js';
import { foldersAbove, isConfiguration, isLockfile } from '../../domain/terraform/files.js';
import { sameState } from '../../domain/terraform/state.js';
import type { Survey } from '../evidence/dossier.js';
import { changedFiles, commitOf, tipOf } from '../git/repository.js';
import { hashOfInputs } from '../workspace/current-copy.js';
import { layOut } from '../workspace/layout.js';
import { fingerprintOf } from '../workspace/layout-contents.js';
import type { Session } from '../workspace/session.js';
import type { State, WorkingCopy } from '../workspace/working-copy.js';

/** A survey made for this very apply counts as new for this long, however low `max_plan_age` is. */
const JUST_SURVEYED_MS = 3_600_000;

/** The state that the plan may be applied to, or why it must be made again. Terraform itself checks only the serial. */
export async function checkFreshness(
  session: Session,
  copy: WorkingCopy,
  survey: Survey,
  justSurveyed: boolean,
): Promise<{ state: State } | { stale: string }> {
  const { campaign, stack } = session;
  const { frozen, store } = campaign;
  const { conditions } = survey;
  const stamp = await copy.reopen();
  if (stamp?.survey !== survey.id || (survey.planned && !store.has(survey.planned.file)))
    return { stale: 'its working copy was lost' };
  if (Date.now() - survey.at > (justSurveyed ? JUST_SURVEYED_MS : durationMs(frozen.contract.max_plan_age)))
    return { stale: 'it was too old' };
  // Nothing tells of a change to another state's outputs, short of reading them again.
  if (!justSurveyed && (survey.readsRemoteState || stack.dependsOn.length > 0))
    return { stale: "it reads other stacks' outputs" };
  const [{ identity }, cli] = await Promise.all([session.tools(), copy.cli()]);
  if (cli.version !== conditions.cliVersion) return { stale: `the CLI is now ${cli.version}` };
  if (identity !== conditions.identity) return { stale: 'the execution identity changed' };

  const layout = await layOut(session, await tipOf(frozen), stamp.side);
  const fingerprint = await fingerprintOf(layout, campaign.key);
  if (
    hashOfInputs(fingerprint) !== stamp.inputs ||
    canonicalJson(layout.from) !== canonicalJson(survey.from) ||
    layout.cli !== stamp.cli
  )
    return { stale: 'its inputs changed' };
  if (
    !justSurveyed &&
    (fingerprint.files !== conditions.files || (await surroundingsMoved(session, conditions.commit, layout.commit)))
  ) {
    return { stale: 'files within its reach changed' };
  }
  await copy.relink(layout);
  const state = await copy.state();
  return sameState(state.mark, conditions.state) ? { state } : { stale: 'someone wrote its state' };
}

/** A whole wave asks about the same two commits. */
const movedBetween = new LRUCache<string, boolean>({ max: 64 });

/** Files that belong to no root may be read by a path that no reading of the code foresees. */
async function surroundingsMoved({ campaign }: Session, from: string, to: string): Promise<boolean> {
  if (from === to) return false;
  const { repository, commit } = campaign.frozen;
  const isInARoot = (path: string) =>
    foldersAbove(path).some((folder) => folder !== '.' && campaign.allRoots.has(folder));
  const isStray = (path: string) => !isConfiguration(path) && !isLockfile(path) && !isInARoot(path);
  const key = [campaign.store.folder, commit, from, to].join();
  const moved =
    movedBetween.get(key) ??
    (!(await commitOf(repository, from)) || (await changedFiles(repository, from, to)).some(isStray));
  movedBetween.set(key, moved);
  return moved;
}
