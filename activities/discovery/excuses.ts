import type { Excuse } from '../../domain/proposal/findings.js';
import { blocksOf, bodyParser } from '../hcl/expressions.js';
import { bodyOf } from '../hcl/json-body.js';
import type { RootCode } from './root-code.js';

export interface Signs {
  /** The path below the directory that was searched, so that searching inside `examples/` finds its roots. */
  path: string;
  hasLocalState: boolean;
  hasLockfile: boolean;
  hasVarFiles: boolean;
  /** A directory beside one named `test` is named after another environment. */
  amongEnvironments: boolean;
}

const under = (names: string) => new RegExp(`(^|/)[._]?(${names})(/|$)`, 'i');
const EXAMPLES = under('examples?|samples?|templates?');
const TESTS = under('tests|fixtures?|testdata|test[-_]fixtures|terratest');
const TEST = under('test');
const MODULES = under('modules?|envcommon');

async function needsInputs({ modules: [own] }: RootCode): Promise<boolean> {
  const parse = await bodyParser();
  return (own?.files ?? []).some(({ path, text }) =>
    blocksOf(bodyOf(path, text, parse), 'variable').some(({ attributes }) => !attributes.has('default')),
  );
}

/** Why a directory that Terraform could run in is not a stack. A state on this machine settles that it is one. */
export async function excuseOf(code: RootCode, signs: Signs): Promise<Excuse | undefined> {
  const { path } = signs;
  if (signs.hasLocalState) return undefined;
  if (EXAMPLES.test(path)) return 'example';
  if (TESTS.test(path)) return 'test';
  if (code.backend) return undefined;
  if (TEST.test(path) && !signs.amongEnvironments) return 'test';
  if (MODULES.test(path)) return 'module';
  const configuresProvider = code.modules[0]?.files.some(({ facts }) => facts.providerBlocks.length > 0);
  if (code.unit || signs.hasLockfile || signs.hasVarFiles || configuresProvider) return undefined;
  return (await needsInputs(code)) ? 'module' : undefined;
}
