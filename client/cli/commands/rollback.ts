import { asArgument, commandLine } from '../../next-steps.js';
import { nextLines, paragraphs } from '../../render/layout.js';
import { rollbackBlocks } from '../../render/rollback.js';
import { answer, type ReasonOptions, reasonOf, stackName, tfwave } from '../campaigns.js';
import { respond } from '../output.js';

export async function run(
  id: string,
  options: ReasonOptions & { wave?: string; stack?: string; dryRun?: boolean },
): Promise<number> {
  const [wave, stack] = [options.wave, options.stack && stackName(options.stack)];
  if (!options.dryRun) {
    const reason = reasonOf('rollback', options);
    return answer(id, await tfwave.decide(id, 'rollback', { wave, stack, reason }), options);
  }
  const stacks = await tfwave.previewRollback(id, { wave, stack });
  const scope = [...(wave ? ['--wave', wave] : []), ...(stack ? ['--stack', asArgument(stack)] : [])];
  const command = commandLine('tfwave', 'rollback', id, ...scope, '--reason', options.reason ?? 'WHY');
  const next = [{ command, purpose: 'plan it, and open its gate' }];
  respond(options, { id, dryRun: true, stacks, next }, () =>
    paragraphs(['This is a dry run: nothing has changed.'], ...rollbackBlocks(stacks), nextLines(next)),
  );
  return 0;
}
