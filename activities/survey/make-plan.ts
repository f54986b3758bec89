import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { strFromU8, unzipSync } from 'fflate';
import type { Diagnostic } from '../../domain/diagnostic.js';
import { isEmptyPlan, type Plan, readPlan } from '../../domain/plan/read-plan.js';
import { foreignOutputs } from '../../domain/redaction/foreign-outputs.js';
import { secretsOfPlans } from '../../domain/redaction/index.js';
import type { PlanEvidence } from '../evidence/dossier.js';
import { CommandFailure } from '../terraform/terraform.js';
import type { Session } from '../workspace/session.js';
import type { WorkingCopy } from '../workspace/working-copy.js';

/** A plan with all its forms, none of them redacted. */
export interface MadePlan {
  plan: Plan;
  file: Buffer;
  json: string;
  text: string;
  lockfile: string;
  warnings: Diagnostic[];
  endedAt: number;
}

/** Each `show` starts the provider again, which costs seconds, and for an empty plan it says only this. */
const NO_CHANGES = 'No changes.\n';

export async function makePlan(session: Session, copy: WorkingCopy, step: string): Promise<MadePlan> {
  session.step(step);
  const terraform = await copy.terraform();
  const out = join(session.folder, 'last.tfplan');
  const { diagnostics, failed, saved } = await terraform.plan(step, {
    out,
    varFiles: session.stack.varFiles,
    refresh: true,
  });
  const endedAt = Date.now();
  if (failed && !saved) throw new CommandFailure(step, diagnostics);

  // Even a failed plan tells which values its errors must not show.
  const json = await terraform.showJson(step, out).catch((error: unknown) => {
    throw failed && error instanceof CommandFailure ? new CommandFailure(step, diagnostics) : error;
  });
  const plan = readPlan(json, `the ${step}`);
  session.hide(secretsOfPlans([plan]));
  session.hide(foreignOutputs(plan, session.stack.dependsOn.length));
  session.hasSeenAPlan = true;
  if (failed) throw new CommandFailure(step, diagnostics);
  const text = isEmptyPlan(plan) ? NO_CHANGES : await terraform.showText(step, out);
  return {
    plan,
    json,
    text,
    file: await readFile(out),
    lockfile: await copy.lockfile(),
    warnings: diagnostics,
    endedAt,
  };
}

/** Call it once every plan that can mark a value as sensitive has been seen. */
export async function storePlan(session: Session, made: MadePlan): Promise<PlanEvidence> {
  const { store } = session.campaign;
  const [json, text, lockfile] = await Promise.all([
    store.put(made.json),
    store.put(session.redact(made.text)),
    store.put(made.lockfile),
  ]);
  return { json, text, lockfile, warnings: session.redactAll(made.warnings) };
}

export const loadPlan = async ({ campaign }: Session, { json }: PlanEvidence): Promise<Plan> =>
  readPlan(await campaign.store.text(json), 'a stored plan');

/** The state as the plan's provider would write it, before any planned change. An encrypted plan is no zip, and has none. */
export function embeddedState(planFile: Buffer): string | undefined {
  if (planFile.toString('latin1', 0, 2) !== 'PK') return undefined;
  const { tfstate } = unzipSync(planFile, { filter: ({ name }) => name === 'tfstate' });
  return tfstate && strFromU8(tfstate);
}
