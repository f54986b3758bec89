import { rm, writeFile } from 'node:fs/promises';
import type { newBucket } from '../support/backends.js';
import type { Estate } from '../support/estate.js';

export const EFFECTS = ['first', 'second'];

/** Two creates in a row. Each appends a line that says whether its wave was approved at that moment. */
export const pendingEffects = (stack: string, seconds: () => string) =>
  EFFECTS.map(
    (name, index) => `
resource "terraform_data" "${name}" {
  depends_on = [${index > 0 ? `terraform_data.${EFFECTS[index - 1]}` : ''}]
  provisioner "local-exec" {
    command = "sleep ${seconds()}; if [ -e @OUTSIDE@/approved-${stack} ]; then as=approved; else as=unapproved; fi; echo ${name} $as >> @OUTSIDE@/effects-${stack}; sleep ${seconds()}"
  }
}
`,
  ).join('');

/** One stack as the world outside tfwave sees it: through plain Terraform, the bucket and the side effects. */
export class Subject {
  original;

  constructor(
    readonly estate: Estate,
    readonly name: string,
    readonly bucket?: Awaited<ReturnType<typeof newBucket>>,
  ) {}

  terraform(...args: string[]) {
    return this.estate.terraform(this.name, args);
  }

  async state() {
    const { stdout } = await this.terraform('state', 'pull');
    const { lineage, resources } = JSON.parse(stdout || '{"resources": []}');
    return { lineage, instances: Object.fromEntries(resources.map(({ name, instances }) => [name, instances[0]])) };
  }

  get effects() {
    return this.estate.effects(`effects-${this.name}`);
  }

  get created() {
    return EFFECTS.filter((name) => this.effects.some((line) => line.startsWith(name)));
  }

  markApproved(approved: boolean) {
    const path = this.estate.outside(`approved-${this.name}`);
    return approved ? writeFile(path, '') : rm(path, { force: true });
  }

  async unlock() {
    const lock = await this.bucket?.lock();
    if (lock) await this.terraform('force-unlock', '-force', lock.ID);
  }

  /** What a pause asks of on-call: make the state show what exists. Returns what it lacked. */
  async reconcile() {
    const { instances } = await this.state();
    const unrecorded = this.created.filter((name) => !instances[name] || instances[name].status === 'tainted');
    for (const name of unrecorded) {
      const address = `terraform_data.${name}`;
      await (instances[name] ? this.terraform('untaint', address) : this.terraform('import', address, name));
    }
    return unrecorded;
  }
}
