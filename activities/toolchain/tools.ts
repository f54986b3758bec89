/** The releases that tfwave installs when a program is not on PATH. */
export const TOOLS = {
  temporal: { conda: 'temporalio-cli', version: '1.7.0', brew: 'temporal' },
  terraform: { conda: 'terraform', version: '1.15.5', brew: 'hashicorp/tap/terraform' },
  tofu: { conda: 'opentofu', version: '1.11.5', brew: 'opentofu' },
  terragrunt: { conda: 'terragrunt', version: '1.0.6', brew: 'terragrunt' },
  conftest: { conda: 'conftest', version: undefined, brew: 'conftest' },
} as const;

export type Tool = keyof typeof TOOLS;

export const installAdvice = (tool: Tool): string =>
  `Put ${tool} on PATH: \`brew install ${TOOLS[tool].brew}\`, or \`micromamba install -c conda-forge ${TOOLS[tool].conda}\`.`;
