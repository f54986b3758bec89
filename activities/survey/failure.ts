import type { Problem } from '../../domain/campaign/state.js';
import type { Diagnostic } from '../../domain/diagnostic.js';
import { TfwaveError } from '../../domain/errors.js';
import { faultOf, isWorthRetrying, NEXT_STEP } from '../../domain/terraform/faults.js';
import { describeDiagnostic } from '../../domain/terraform/output.js';
import { shortened } from '../../domain/wording.js';
import { retryIfPatient } from '../boundary.js';
import { tipOf } from '../git/repository.js';
import { CommandFailure } from '../terraform/terraform.js';
import { layOut } from '../workspace/layout.js';
import { variableValues } from '../workspace/layout-contents.js';
import type { Session } from '../workspace/session.js';

export interface Failure {
  step: string;
  diagnostics: Diagnostic[];
  problem: Problem;
}

const MOST_ERRORS = 3;
const LONGEST_ERROR = 700;

/** Errors of tfwave's own that a change to the code mends. The others are the operator's. */
const IN_THE_CODE = /^(constraint-|fixes-|hcl-|lockfile-|module-|provider-|remote-execution)/;

/** This text goes into Temporal's history, and a provisioner's command and output can hold secrets that no plan names. */
const withoutScript = (error: Diagnostic): Diagnostic =>
  /provisioner error|External Program Execution Failed/i.test(error.summary)
    ? { ...error, detail: "see the stack's logs" }
    : error;

export function describeErrors(diagnostics: Diagnostic[]): string {
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  const described = errors
    .slice(0, MOST_ERRORS)
    .map((error) => shortened(describeDiagnostic(withoutScript(error)), LONGEST_ERROR));
  return (
    described.join(' | ') + (errors.length > MOST_ERRORS ? ` (and ${errors.length - MOST_ERRORS} more errors)` : '')
  );
}

/** What stopped a read-only step, redacted. A held lock or a passing fault is first retried with a backoff. */
export async function failureOf(session: Session, error: unknown): Promise<Failure> {
  if (error instanceof TfwaveError) {
    const { code, next } = error;
    const message = session.redact(error.message);
    return {
      step: 'survey',
      diagnostics: [{ severity: 'error', summary: message, detail: next }],
      problem: { kind: IN_THE_CODE.test(code) ? 'configuration' : 'survey', code, message: `${message} ${next}` },
    };
  }
  if (!(error instanceof CommandFailure)) throw error;
  if (!session.hasSeenAPlan) await hideAllVariables(session);
  const fault = faultOf(error.diagnostics);
  const diagnostics = session.redactAll(error.diagnostics);
  const cause = `The ${error.step} failed. ${describeErrors(diagnostics)}`;
  if (isWorthRetrying(fault)) retryIfPatient(cause);
  const kind = fault === 'configuration' ? 'configuration' : 'survey';
  return { step: error.step, diagnostics, problem: { kind, code: fault, message: `${cause}\n${NEXT_STEP[fault]}` } };
}

async function hideAllVariables(session: Session): Promise<void> {
  const layout = await layOut(session, await tipOf(session.campaign.frozen), 'baseline');
  session.hideForNow(await variableValues(layout, (await session.tools()).env));
}
