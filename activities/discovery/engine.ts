import { posix } from 'node:path';
import type { Engine } from '../../domain/provider-address.js';
import { isWithin, LOCKFILE } from '../../domain/terraform/files.js';
import { textIn } from './root-code.js';

export interface EngineChoice {
  engine: Engine;
  engineReason: string;
}

const MOST_LOCKFILES = 200;

/** The firmest sign wins. Without any there is no answer. */
export async function findEngine(tree: string, scope: string, files: string[]): Promise<EngineChoice | undefined> {
  const because = (engine: Engine, engineReason: string) => ({ engine, engineReason });
  const inScope = files.filter((file) => isWithin(scope, file));
  const tofuFile = inScope.find((file) => /\.tofu(\.json)?$/.test(file));
  if (tofuFile) return because('tofu', `Only OpenTofu reads ${tofuFile}.`);

  let lead = 0;
  for (const file of inScope.filter((each) => posix.basename(each) === LOCKFILE).slice(0, MOST_LOCKFILES)) {
    const text = await textIn(tree, file);
    lead += Number(text.includes('"registry.opentofu.org/')) - Number(text.includes('"registry.terraform.io/'));
  }
  if (lead > 0) return because('tofu', 'The lockfiles name the OpenTofu registry.');
  if (lead < 0) return because('terraform', 'The lockfiles name the Terraform registry.');

  const applies = (file: string) => isWithin(scope, file) || isWithin(posix.dirname(file), scope);
  const named = (name: string) => files.filter((file) => posix.basename(file) === name && applies(file));
  const [tofuPin] = named('.opentofu-version');
  if (tofuPin) return because('tofu', `${tofuPin} pins OpenTofu.`);
  for (const file of named('.tool-versions')) {
    const text = await textIn(tree, file);
    if (/^\s*opentofu\s/im.test(text)) return because('tofu', `${file} pins OpenTofu.`);
    if (/^\s*terraform\s/im.test(text)) return because('terraform', `${file} pins Terraform.`);
  }
  const [pin] = named('.terraform-version');
  return pin ? because('terraform', `${pin} pins Terraform.`) : undefined;
}
