import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { faultOf } from '../../domain/terraform/faults.js';
import { CommandFailure } from '../terraform/terraform.js';
import type { Layout } from '../workspace/layout.js';
import type { Session } from '../workspace/session.js';
import { WorkingCopy } from '../workspace/working-copy.js';

/** Whether the old toolchain can plan on `state`. It runs in a copy of its own, with the backend replaced by a file. */
export async function oldProviderReads(session: Session, baseline: Layout, state: string): Promise<boolean> {
  session.step('return-path rehearsal');
  const stage = new WorkingCopy(session, 'rehearsal');
  const modulesOf = (copy: WorkingCopy) => join(copy.directory, '.terraform', 'modules');
  const modules = modulesOf(new WorkingCopy(session));
  try {
    await stage.buildOn(baseline, state, async () => {
      if (existsSync(modules)) await cp(modules, modulesOf(stage), { recursive: true, verbatimSymlinks: true });
    });
    const options = {
      out: join(stage.directory, 'rehearsal.tfplan'),
      varFiles: session.stack.varFiles,
      refresh: false,
    };
    const { failed, diagnostics } = await (await stage.terraform()).plan('return-path rehearsal', options);
    // Lost credentials say nothing about the state.
    if (failed && faultOf(diagnostics) !== 'configuration')
      throw new CommandFailure('return-path rehearsal', diagnostics);
    return !failed;
  } finally {
    await stage.remove();
  }
}
