import { byText } from '../plan/value.js';
import type { StackShape } from './findings.js';
import { grouped } from './grouped.js';

export interface RootFiles {
  /** Those that Terraform does not load by itself. */
  varFiles: string[];
  backendFiles: string[];
  /** Those with a local state, `default` included. */
  workspaces: string[];
  usesWorkspace: boolean;
}

const NOISE =
  /^(envs?|environments?|vars?|variables|values|tfvars|json|backends?|tfbackend|configs?|conf|cfg|hcl|terraform|tf|state|tfstate|workspaces?|stages|s3|azurerm|gcs|local|pg)$/;
const FOR_ALL = /^(|common|shared|global|globals|base|all|defaults?|secrets?)$/;
export const SAMPLE = /(^|[^a-z])(examples?|samples?|templates?|dist)([^a-z]|$)/i;

const partsOf = (text: string): string[] =>
  text
    .toLowerCase()
    .split(/[^\p{L}\p{N}]+/u)
    .filter((part) => part !== '' && !NOISE.test(part));

const labelOf = (file: string): string => partsOf(file).join('-');

/** A stack's files: those for all, then those that name a part of its label, the more specific last. */
function filePicker(files: string[]): (label: string) => string[] {
  const own = (file: string) => partsOf(file).filter((part) => !FOR_ALL.test(part));
  const forAll = files.filter((file) => own(file).length === 0);
  const byPart = grouped(files, own);
  const rarest = (parts: string[]) =>
    parts.map((part) => byPart.get(part) ?? []).sort((a, b) => a.length - b.length)[0];
  const byRarest = grouped(files, (file) => [rarest(own(file))]);
  return (label) => {
    const parts = partsOf(label);
    const within = [...new Set(parts)]
      .flatMap((part) => (byPart.has(part) ? (byRarest.get(byPart.get(part)) ?? []) : []))
      .filter((file) => own(file).every((part) => parts.includes(part)));
    const longer = (rarest(parts) ?? []).filter((file) => parts.every((part) => own(file).includes(part)));
    const picked = within.length === 0 && longer.length === 1 ? longer : within;
    return [...forAll, ...picked.sort((a, b) => own(a).length - own(b).length || byText(a, b))];
  };
}

/** The labels of files that name a stack. `prod.tfvars` beside `prod-eu.tfvars` is one too: nothing says otherwise. */
const labelsOf = (files: string[]): string[] => [
  ...new Set(
    files
      .map((file) =>
        partsOf(file)
          .filter((part) => !FOR_ALL.test(part))
          .join('-'),
      )
      .filter(Boolean),
  ),
];

/** A root's stacks: one for each backend file, else for each workspace with a state, else for each variables file. */
export function stackShapes(files: RootFiles): StackShape[] {
  const real = (paths: string[]) => paths.filter((path) => !SAMPLE.test(path)).sort();
  const [varFiles, backendFiles] = [real(files.varFiles), real(files.backendFiles)];
  const varsOf = filePicker(varFiles);
  const namedBackends = grouped(backendFiles, (file) => (FOR_ALL.test(labelOf(file)) ? [] : [labelOf(file)]));
  const backendConfig = backendFiles.filter((file) => FOR_ALL.test(labelOf(file)));
  if (namedBackends.size > 0) {
    return [...namedBackends].map(([label, own]) => ({
      label,
      varFiles: varsOf(label),
      backendConfig: [...backendConfig, ...own],
    }));
  }
  const inWorkspace = (label: string): StackShape => ({
    label,
    ...(label !== 'default' && { workspace: label }),
    varFiles: varsOf(label),
    backendConfig,
  });
  if (files.workspaces.some((name) => name !== 'default')) return files.workspaces.map(inWorkspace);
  const labels = labelsOf(varFiles);
  const onlyDefault = files.workspaces.length > 0;
  if (!onlyDefault && labels.length > (files.usesWorkspace ? 0 : 1)) {
    // A workspace is spelt as its file is, where that says the same.
    const stems = new Map(
      varFiles.map((file) => file.replace(/^.*\/|\.tfvars(\.json)?$/g, '')).map((stem) => [labelOf(stem), stem]),
    );
    const spelt = (label: string) =>
      stems.get(label)?.toLowerCase().replaceAll('_', '-') === label ? stems.get(label) : label;
    return labels.map((label) => ({ ...inWorkspace(spelt(label) ?? label), guessed: true }));
  }
  return [{ label: '', varFiles: varsOf(labels.length === 1 ? (labels[0] ?? '') : ''), backendConfig }];
}
