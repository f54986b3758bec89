import { relative, resolve } from 'node:path';
import { TfwaveError } from '../../domain/errors.js';
import type { Value } from '../../domain/plan/value.js';
import { type Dependency, hasMocks, isConsulted, mocksInUse } from '../../domain/terraform/mock-outputs.js';
import { listed } from '../../domain/wording.js';
import type { Session } from '../workspace/session.js';
import type { WorkingCopy } from '../workspace/working-copy.js';

/** Mock outputs are frozen into a saved plan, and would be applied as if they were real. So no such plan is made. */
export async function refuseMockOutputs(session: Session, copy: WorkingCopy): Promise<void> {
  if (!session.campaign.frozen.contract.terragrunt) return;
  const rendered = await (await copy.terraform()).askTerragrunt('render', '--json');
  const { dependency } = JSON.parse(rendered) as { dependency?: Record<string, Dependency> | null };
  for (const [name, block] of Object.entries(dependency ?? {}).filter(([, each]) => hasMocks(each))) {
    const directory = resolve(copy.directory, block.config_path.replace(/\/[^/]*\.hcl$/, ''));
    const upstream = isConsulted(block)
      ? await session.terraformIn(directory, { cli: (await copy.cli()).version })
      : undefined;
    const outputs = JSON.parse((await upstream?.outputs()) ?? '{}') as Record<string, { value: Value }>;
    const mocks = mocksInUse(
      block,
      Object.fromEntries(Object.entries(outputs).map(([key, { value }]) => [key, value])),
    );
    if (mocks.length === 0) continue;
    throw new TfwaveError(
      'mock-outputs',
      `The dependency "${name}" (${relative(copy.top, directory)}) has no real output ${listed(mocks)}, so a plan would hold mock outputs.`,
      'Apply that unit, or remove those mocks. Then resume.',
    );
  }
}
