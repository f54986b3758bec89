import type { PlanSide } from '../../../activities/evidence/views.js';
import { renderRevealed, renderStackReport } from '../../render/stack-report.js';
import { stackName, tfwave } from '../campaigns.js';
import { type OutputOptions, printable, respond } from '../output.js';

export async function run(
  id: string,
  typed: string,
  options: OutputOptions & { text?: PlanSide; reveal?: boolean },
): Promise<number> {
  const stack = stackName(typed);
  if (options.text) {
    const text = await tfwave.planText(id, stack, options.text);
    respond(options, { id, stack, plan: options.text, text }, () => printable(text));
  } else if (options.reveal) {
    const changes = await tfwave.reveal(id, stack);
    respond(options, { id, stack, changes }, () => renderRevealed(changes));
  } else {
    const report = await tfwave.show(id, stack);
    respond(options, { id, ...report }, () => renderStackReport(id, report));
  }
  return 0;
}
