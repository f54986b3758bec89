import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export const ENGINES = ['terraform', 'tofu'];

/** What Terraform 1.15.5 or OpenTofu 1.11.5 printed. Each apply creates `first`, then `second` with a provisioner. */
export const captured = (engine: string, name: string) =>
  readFileSync(join(import.meta.dirname, 'captured', engine, `${name}.txt`), 'utf8');
