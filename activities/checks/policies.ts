import { execa } from 'execa';
import type { Finding } from '../../domain/causes/cause.js';
import { TfwaveError } from '../../domain/errors.js';
import { shortened } from '../../domain/wording.js';
import { requireNotKilled } from '../killed.js';
import type { MadePlan } from '../survey/make-plan.js';
import { requireOnWorker } from '../toolchain/find-program.js';
import type { Session } from '../workspace/session.js';
import { checkoutOf } from '../workspace/trees.js';

type Report = Partial<Record<'failures' | 'warnings', { msg: string }[]>>[];

const LONGEST_MESSAGE = 500;

/** A `deny` blocks and a `warn` asks for review. The policies are those of the frozen commit, so no later one weakens them. */
export async function judgeByPolicies(session: Session, made: MadePlan): Promise<Finding[]> {
  const { frozen } = session.campaign;
  const { policies } = frozen.contract;
  if (policies.length === 0) return [];
  session.step('policies');
  const args = [
    'test',
    '--all-namespaces',
    '--no-color',
    '--output=json',
    '--parser=json',
    ...policies.map((path) => `--policy=${path}`),
    '-',
  ];
  const { stdout, stderr, signal } = await execa(requireOnWorker('conftest', session.host.env), args, {
    cwd: await checkoutOf(session.host.home, frozen, frozen.commit),
    // A policy can read its environment, and has no use for credentials.
    env: { HOME: session.folder },
    extendEnv: false,
    input: made.json,
    cancelSignal: session.signal,
    reject: false,
  });
  session.signal.throwIfAborted();
  requireNotKilled('conftest', { signal });
  if (!stdout.startsWith('[')) {
    throw new TfwaveError(
      'policies-failed',
      `conftest could not judge the plan: ${shortened(session.redact(stderr.trim()), LONGEST_MESSAGE)}`,
      'Commit a mend, then amend the contract.',
    );
  }
  const findings = (results: Report[number]['failures'] = [], severity: Finding['severity']) =>
    results.map(({ msg }) => ({
      kind: 'policy',
      severity,
      summary: `Policy: ${shortened(session.redact(msg), LONGEST_MESSAGE)}`,
      allowable: true,
    }));
  return (JSON.parse(stdout) as Report)
    .flatMap(({ failures, warnings }) => [...findings(failures, 'block'), ...findings(warnings, 'review')])
    .sort((a, b) => (a.summary < b.summary ? -1 : 1));
}
