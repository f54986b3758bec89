import type { RevealedChange } from '../../domain/attribution/compare-plans.js';
import type { Comparison } from '../../domain/attribution/comparison.js';
import type { Diagnostic } from '../../domain/diagnostic.js';
import { listed } from '../../domain/wording.js';
import { asArgument, commandLine } from '../next-steps.js';
import type { StackReport } from '../tfwave.js';
import { renderChanges } from './changes.js';
import { indented, ink, linesOf, nextLines, paragraphs, section, table, timeOf } from './layout.js';
import { activityOf, judgement } from './stacks.js';
import { oneLine } from './terminal.js';

const RETURN_PATHS = {
  open: 'the old provider reads the new state',
  restore: 'the old provider cannot read the new state, but nothing remote changes, so the backup serves',
  none: 'the old provider cannot read the new state, and real objects change',
  unknown: 'no way back could be proven',
};

const MOST_CHECKS = 20;

const outcome = (word: string, ...good: string[]) => (good.includes(word) ? ink.green : ink.red)(word);

function diagnosticLines({ summary, detail, file, line, address }: Diagnostic): string[] {
  const place = [file && [file, line].filter(Boolean).join(':'), address].filter(Boolean).join(', ');
  return [oneLine(place ? `${summary} (${place})` : summary), ...indented(detail ? linesOf(detail) : [])];
}

const inversePlan = (comparison: Comparison) =>
  comparison.changes.length + comparison.outputs.length === 0
    ? 'The inverse plan, with the old provider, has no changes.'
    : `This is the inverse plan. In it, "upgrade" marks what the return to the old provider causes.\n\n${renderChanges(comparison)}`;

export function renderStackReport(id: string, report: StackReport): string {
  const { name, wave, root, verdict, returnPath, notNeeded, problem, survey, applies, secondPlans, checks } = report;
  const isBack = survey?.direction === 'back';
  const hint = (purpose: string, command: string, ...flags: string[]) => ({
    purpose,
    command: commandLine('tfwave', command, id, asArgument(name), ...flags),
  });
  return paragraphs(
    [
      `${ink.bold(oneLine(name))}  ${activityOf(report)}`,
      ...indented(
        table([
          ['wave', oneLine(wave)],
          ...(root === name ? [] : [['root', oneLine(root)]]),
          ...(notNeeded ? [['not needed', oneLine(notNeeded)]] : []),
          ...(verdict ? [['verdict', judgement(verdict)]] : []),
          ...(returnPath ? [['return path', `${judgement(returnPath)}: ${RETURN_PATHS[returnPath]}`]] : []),
          ...(survey ? [[isBack ? 'rollback planned' : 'surveyed', timeOf(survey.at)]] : []),
        ]),
      ),
    ],
    survey?.failure
      ? section(
          `The survey failed at ${oneLine(survey.failure.step)}`,
          survey.failure.diagnostics.flatMap(diagnosticLines),
        )
      : section('Stopped', problem ? linesOf(problem) : []),
    section(
      'Findings',
      (survey?.findings ?? []).map(({ severity, summary }) => `${judgement(severity)} ${oneLine(summary)}`),
    ),
    survey?.comparison ? [isBack ? inversePlan(survey.comparison) : renderChanges(survey.comparison)] : [],
    section(
      'Applies',
      applies.flatMap((apply) => [
        `${timeOf(apply.at)}  ${apply.direction === 'back' ? 'rollback' : 'upgrade'}  ${outcome(apply.outcome ?? 'running', 'applied', 'running')}`,
        ...indented([
          ...apply.remoteChanges.map(({ action, address }) => oneLine(`${action} ${address}`)),
          ink.dim(oneLine(`state backup: ${apply.backup}`)),
        ]),
      ]),
    ),
    section(
      'Second plans',
      secondPlans.flatMap((plan) => [
        `${timeOf(plan.at)}  ${outcome(plan.outcome, 'empty', 'explained')}`,
        ...indented(plan.changes.map(({ action, address, paths }) => oneLine(`${action} ${address} ${listed(paths)}`))),
      ]),
    ),
    section(
      'Checks',
      table(
        checks
          .slice(-MOST_CHECKS)
          .map((check) => [
            timeOf(check.at),
            oneLine(check.name),
            outcome(check.outcome, 'passed'),
            oneLine(check.detail),
          ]),
      ),
    ),
    nextLines([
      ...(survey?.comparison ? [hint("Terraform's own plan", 'show', '--text', ...(isBack ? ['inverse'] : []))] : []),
      hint('all its output', 'logs'),
    ]),
  );
}

export const renderRevealed = (changes: RevealedChange[]): string =>
  changes
    .flatMap(({ address, path, before, after, baselineAfter }) =>
      section(oneLine(`${address} ${path}`), [
        ...linesOf(`before: ${before}`),
        ...linesOf(`after:  ${after}`),
        ...(baselineAfter === undefined ? [] : linesOf(`the old provider would set ${baselineAfter}`)),
      ]),
    )
    .join('\n') || 'The plan changes no value.';
