import type { Cause } from '../../../domain/causes/cause.js';
import { nextStep } from '../../../domain/report/outline.js';
import { explainCommand } from '../../next-steps.js';
import { coverageLines, renderCauses, unmatchedRuleLines } from '../../render/causes.js';
import { paragraphs } from '../../render/layout.js';
import { tfwave } from '../campaigns.js';
import { type OutputOptions, respond } from '../output.js';

export async function run(id: string, options: OutputOptions & { wave?: string }): Promise<number> {
  const found = await tfwave.causes(id, { wave: options.wave });
  const explanations = new Map(found.causes.map((cause) => [cause.id, cause.explanation]));
  const explanation = (cause: Cause) => {
    const given = explanations.get(cause.id);
    return given ? `${given.reason} (${given.by})` : undefined;
  };
  const next = (cause: Cause) => {
    const given = explanations.get(cause.id);
    if (given && (cause.needs === 'explanation' || (cause.needs === 'allow-blocked' && given.allowBlocked))) return;
    const command = explainCommand(id, [cause.id], cause.needs);
    if (cause.needs === 'allow-blocked') return `Mend it, or skip the stack. If it is intended: ${command}`;
    return command ?? nextStep(cause, {});
  };
  respond(options, { id, ...found }, () =>
    paragraphs(
      [renderCauses(found.causes, { explanation, next })],
      coverageLines(found.coverage),
      unmatchedRuleLines(found.unmatchedRules),
    ),
  );
  return 0;
}
