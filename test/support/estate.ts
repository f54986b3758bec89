import { existsSync, readFileSync } from 'node:fs';
import { mkdir, mkdtemp, realpath, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';

/** A `required_providers` block, from names and constraints. */
export const versions = (constraints: Record<string, string>) =>
  `terraform {\n  required_providers {\n${Object.entries(constraints)
    .map(
      ([name, version]) =>
        `    ${name} = {\n      source  = "hashicorp/${name}"\n      version = "${version}" # pinned\n    }\n`,
    )
    .join('')}  }\n}\n`;

/** A git repository of Terraform roots, handled as its owner would: with plain git and plain Terraform. */
export class Estate {
  private constructor(
    readonly path: string,
    readonly env: NodeJS.ProcessEnv,
    public engine: string,
  ) {}

  static async create(folder: string, env: NodeJS.ProcessEnv, files: Record<string, string>, engine = 'terraform') {
    const estate = new Estate(join(await realpath(await mkdtemp(join(folder, 'estate-'))), 'repo'), env, engine);
    await estate.write({ '.gitignore': '.terraform/\n*.tfstate*\n*.auto.tfvars\nout/\n', ...files });
    await estate.git('init', '--initial-branch=main');
    return estate;
  }

  /** A path beside the repository, for side effects that a test counts. */
  outside(name: string) {
    return join(dirname(this.path), name);
  }

  /** `@OUTSIDE@` in a file stands for the folder beside the repository. Scripts are made executable. */
  async write(files: Record<string, string>) {
    for (const [name, text] of Object.entries(files)) {
      await mkdir(dirname(join(this.path, name)), { recursive: true });
      const mode = text.startsWith('#!') ? 0o755 : 0o644;
      await writeFile(join(this.path, name), text.replaceAll('@OUTSIDE@', dirname(this.path)), { mode });
    }
  }

  read(name: string) {
    return readFileSync(join(this.path, name), 'utf8');
  }

  /** The lines that provisioners and checks have appended to a file beside the repository. */
  effects(name = 'effects') {
    return existsSync(this.outside(name)) ? readFileSync(this.outside(name), 'utf8').split('\n').filter(Boolean) : [];
  }

  async git(...args: string[]) {
    return (await execa('git', args, { cwd: this.path, env: this.env, extendEnv: false })).stdout;
  }

  async commit(files: Record<string, string> = {}) {
    await this.write(files);
    await this.git('add', '--all', '--', '.', ':!campaign.yaml');
    await this.git('commit', '--allow-empty', '--message=Change');
  }

  terraform(root: string, args: string[], env = {}) {
    const options = { cwd: join(this.path, root), env: { ...this.env, ...env }, extendEnv: false, all: true } as const;
    return execa(this.engine, args, options);
  }

  async apply(...roots: string[]) {
    for (const root of roots) {
      await this.terraform(root, ['init', '-no-color']);
      await this.terraform(root, ['apply', '-auto-approve', '-no-color']);
    }
  }

  /** Whether ordinary CI, on what is checked out, finds nothing to do. */
  async plansClean(root: string, args: string[] = [], env = {}) {
    await this.terraform(root, ['init', '-no-color', '-lockfile=readonly']);
    const { exitCode } = await this.terraform(root, ['plan', '-detailed-exitcode', '-no-color', ...args], env).catch(
      (error) => error,
    );
    return exitCode === 0;
  }

  locked(root: string, provider: string) {
    return new RegExp(`/${provider}" {\\s+version\\s+= "([^"]+)"`).exec(this.read(`${root}/.terraform.lock.hcl`))?.[1];
  }

  state(root: string) {
    return this.read(`${root}/terraform.tfstate`);
  }
}

/** A resource that appends its name to the estate's effects when it is created, after `before` has run. */
export const effect = (name: string, before = 'true') => `
resource "terraform_data" "${name}" {
  provisioner "local-exec" {
    command = "${before} && echo ${name} >> @OUTSIDE@/effects"
  }
}
`;
