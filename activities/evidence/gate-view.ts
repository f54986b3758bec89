import type { Comparison } from '../../domain/attribution/comparison.js';
import type { Ref } from '../../domain/campaign/state.js';
import type { Cause } from '../../domain/causes/cause.js';
import { listed } from '../../domain/wording.js';
import { fewAtATime } from '../files/file-sources.js';
import { type FailedSurvey, readDossier, type Survey } from './dossier.js';
import type { Campaign } from './frozen.js';
import type { StoredReview } from './reviews.js';
import type { EvidenceStore } from './store.js';

const MOST_STACKS = 10;

/** What approvers need: the causes in brief, blocked addresses, coverage, and what differs from the wave's last gate. */
export async function gateView(
  { store }: Campaign,
  { wave, review, previous }: { wave: string; review: Ref; previous?: Ref | undefined },
) {
  const stacksOf = ({ stacks }: StoredReview) => new Map(stacks.filter((s) => s.wave === wave).map((s) => [s.name, s]));
  const stored = await store.json<StoredReview>(review);
  const now = stacksOf(stored);
  const before = previous ? stacksOf(await store.json<StoredReview>(previous)) : now;
  const names = [...new Set([...before.keys(), ...now.keys()])];
  const differing = names.filter((name) => before.get(name)?.digest !== now.get(name)?.digest);
  const causes = (await store.json<Cause[]>(stored.causes)).filter(({ waves }) => waves.includes(wave));
  return {
    causes: causes.map(({ id, origin, severity, needs, summary, members }) => {
      const stacks = new Set(members.filter((member) => member.wave === wave).map(({ stack }) => stack));
      return {
        id,
        origin,
        severity,
        needs,
        summary,
        stackCount: stacks.size,
        stacks: [...stacks].slice(0, MOST_STACKS),
      };
    }),
    blocked: stored.blocked.filter(({ waves }) => waves.includes(wave)),
    coverage: stored.coverage,
    unmatchedRules: stored.unmatchedRules,
    changed: await fewAtATime.map(differing, async (stack) => {
      const { surveys } = await readDossier(store, stack);
      const [old, current] = [before, now].map((side) => surveys.find(({ id }) => id === side.get(stack)?.survey));
      return { stack, what: await differences(store, old, current) };
    }),
  };
}

async function differences(
  store: EvidenceStore,
  old: Survey | FailedSurvey | undefined,
  current: Survey | FailedSurvey | undefined,
): Promise<string[]> {
  if (!old || !current) return [old ? 'it left the wave' : 'it joined the wave'];
  if (current.failure) return ['its survey now fails'];
  if (old.failure) return ['its survey now succeeds'];
  const [oldChanges, newChanges] = [await changesOf(store, old), await changesOf(store, current)];
  const [oldInputs, newInputs] = [await inputsOf(store, old), await inputsOf(store, current)];
  const changed = (label: string, items: string[]) => (items.length > 0 ? [`${label}: ${listed(items)}`] : []);
  const what = [
    ...changed(
      'newly planned',
      [...newChanges.keys()].filter((key) => !oldChanges.has(key)),
    ),
    ...changed(
      'no longer planned',
      [...oldChanges.keys()].filter((key) => !newChanges.has(key)),
    ),
    ...changed(
      'planned with other values',
      [...newChanges].flatMap(([key, mark]) => ((oldChanges.get(key) ?? mark) === mark ? [] : [key])),
    ),
    ...changed(
      'changed inputs',
      [...new Set([...oldInputs.keys(), ...newInputs.keys()])].filter(
        (path) => oldInputs.get(path) !== newInputs.get(path),
      ),
    ),
    ...(current.volatile.length > old.volatile.length
      ? ['a value differs on every plan, so the digest now covers only its name']
      : []),
    ...(old.returnPath === current.returnPath ? [] : [`its return path is now ${current.returnPath}`]),
    ...(JSON.stringify(old.to) === JSON.stringify(current.to) ? [] : ['its lock entry changed']),
  ];
  return what.length > 0 ? what : ['it was planned again after an apply, or with other variables'];
}

async function changesOf(store: EvidenceStore, { comparison }: Survey): Promise<Map<string, string>> {
  if (!comparison) return new Map();
  const { changes, outputs } = await store.json<Comparison>(comparison);
  return new Map(
    [...changes, ...outputs].map(({ action, address, fingerprint }) => [`${action} ${address}`, fingerprint]),
  );
}

const inputsOf = async (store: EvidenceStore, { conditions }: Survey) =>
  new Map(await store.json<[path: string, hash: string][]>(conditions.inputs));
