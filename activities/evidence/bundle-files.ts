import type { Ref } from '../../domain/campaign/state.js';
import { canonicalJson } from '../../domain/hashes.js';
import { planDocument } from '../../domain/plan/plan-document.js';
import { readPlan } from '../../domain/plan/read-plan.js';
import type { Value } from '../../domain/plan/value.js';
import { jsonText, redactPlan, redactValue } from '../../domain/redaction/redact-plan.js';
import { createRedactor, DISTINCTIVE_LENGTH, type Redactor } from '../../domain/redaction/redactor.js';
import { marksOfPlans, secretsOfPlans, secretsOfState } from '../../domain/redaction/secrets.js';
import { type Dossier, type PlanEvidence, readDossier, slugOf } from './dossier.js';
import type { Campaign, Frozen } from './frozen.js';
import { readJournal } from './journal.js';
import type { StoredReview } from './reviews.js';
import type { EvidenceStore } from './store.js';

type BundleFile = [path: string, content: string];

const redactedJson = (data: unknown, redact: Redactor) => jsonText(redactValue(data as Value, redact));

/** Every file of a bundle, redacted, one at a time. `review` is the latest one. */
export async function* bundleFiles(
  { store, frozen }: Campaign,
  { review, firstFrozen }: { review: Ref | undefined; firstFrozen: Ref },
): AsyncGenerator<BundleFile> {
  const dossiers = new Map<string, { dossier: Dossier; secrets: string[] }>();
  for (const { name } of frozen.stacks) {
    const dossier = await readDossier(store, name);
    dossiers.set(name, { dossier, secrets: await knownSecrets(store, dossier) });
  }
  // A secret loses its mark when another stack reads it from remote state.
  const all = [...dossiers.values()];
  const redact = createRedactor(all.flatMap(({ secrets }) => secrets.filter((s) => s.length >= DISTINCTIVE_LENGTH)));

  const { contract, fixes: _content, allRoots: _others, ...facts } = frozen;
  yield ['contract.json', redactedJson(contract, redact)];
  const first = (await store.json<Frozen>(firstFrozen)).contract;
  if (canonicalJson(first) !== canonicalJson(contract)) yield ['contract-at-start.json', redactedJson(first, redact)];
  yield ['frozen.json', redactedJson(facts, redact)];
  yield ['decisions.json', redactedJson(await readJournal(store), redact)];
  const approved = all.flatMap(({ dossier }) => dossier.applies.map((apply) => apply.review));
  for (const ref of new Set(review ? [...approved, review] : approved)) {
    const stored = await store.json<StoredReview>(ref);
    yield [`reviews/${ref}.json`, redactedJson({ ...stored, causes: await store.json(stored.causes) }, redact)];
  }

  for (const { name, wave } of frozen.stacks) {
    const known = dossiers.get(name);
    if (!known) continue;
    for await (const [path, content] of stackFiles(store, known.dossier, known.secrets, redact)) {
      yield [`waves/${wave}/${slugOf(name)}/${path}`, content];
    }
  }
}

async function knownSecrets(store: EvidenceStore, { surveys, applies }: Dossier): Promise<string[]> {
  const lists: string[][] = [];
  for (const { secrets } of surveys) if (secrets) lists.push(await store.json<string[]>(secrets));
  for (const { backup } of applies) lists.push(secretsOfState(await store.text(backup)));
  return [...new Set(lists.flat())];
}

function plansOf({ surveys, secondPlans }: Dossier): [stem: string, plan: PlanEvidence][] {
  const named: [string, PlanEvidence | undefined][] = [
    ...surveys.flatMap((survey, index): [string, PlanEvidence | undefined][] => [
      [`survey-${index + 1}/baseline`, survey.baseline],
      [
        `survey-${index + 1}/${survey.direction === 'back' ? 'inverse' : 'candidate'}`,
        survey.failure ? undefined : survey.planned,
      ],
    ]),
    ...secondPlans.map(({ plan }, index): [string, PlanEvidence] => [`second-plan-${index + 1}/second`, plan]),
  ];
  return named.flatMap(([stem, plan]) => (plan ? [[stem, plan]] : []));
}

async function* stackFiles(
  store: EvidenceStore,
  dossier: Dossier,
  secrets: string[],
  redactShared: Redactor,
): AsyncGenerator<BundleFile> {
  const evidence = plansOf(dossier);
  const plans = await Promise.all(evidence.map(async ([stem, { json }]) => readPlan(await store.text(json), stem)));
  const marks = marksOfPlans(plans);
  const redactOwn = createRedactor([...secrets, ...secretsOfPlans(plans, marks)]);
  const redact: Redactor = (text) => redactShared(redactOwn(text));
  const text = async (ref: Ref) => redact(await store.text(ref));

  for (const [stem, plan] of evidence) {
    yield [`${stem}.json`, jsonText(redactPlan(planDocument(await store.text(plan.json), stem), marks, redact))];
    yield [`${stem}.txt`, await text(plan.text)];
    yield [`${stem}.lock.hcl`, await store.text(plan.lockfile)];
  }
  // The hash of a list of secrets would let a weak one be guessed.
  for (const [index, { secrets: _hash, ...survey }] of dossier.surveys.entries()) {
    yield [`survey-${index + 1}/survey.json`, redactedJson({ stack: dossier.stack, ...survey }, redact)];
    if (survey.failure || !survey.comparison) continue;
    yield [`survey-${index + 1}/classification.json`, redactedJson(await store.json(survey.comparison), redact)];
  }
  for (const [index, apply] of dossier.applies.entries())
    yield [`apply-${index + 1}.json`, redactedJson(apply, redact)];
  for (const [index, result] of dossier.secondPlans.entries()) {
    yield [`second-plan-${index + 1}/result.json`, redactedJson(result, redact)];
  }
  for (const [index, check] of dossier.checks.entries()) {
    yield [`check-${index + 1}/result.json`, redactedJson(check, redact)];
    yield [`check-${index + 1}/output.txt`, await text(check.output)];
  }
  const logs: string[] = [];
  for (const log of dossier.logs) logs.push(await text(log.text));
  yield ['log.txt', logs.join('')];
}
