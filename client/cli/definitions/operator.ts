import type { CommandGroup } from './define.js';

export const DECISION_EXITS = 'Exits 0 once accepted, 1 when refused, and 4 when queued because no worker answered.';

export const operator: CommandGroup = {
  title: 'Operator',
  commands: [
    {
      usage: 'demo',
      summary: 'Watch a real campaign on a small scratch estate',
      details: 'It needs no cloud account, leaves your settings alone, and removes what it made.',
      options: [['-y, --yes', 'answer each gate for me']],
      examples: ['tfwave demo', 'tfwave demo --yes'],
    },
    {
      usage: 'init [dir]',
      summary: 'Find the stacks and write a contract',
      details:
        'It proposes canaries and waves from the code alone, and needs no server, no Terraform and no credentials.',
      options: [
        ['--provider <source>', 'the provider to upgrade (default: the most used)'],
        ['--to <version>', 'a version or a constraint (default: the next major version)'],
        ['--out <file>', 'where to write (default: campaign.yaml in the directory)'],
        ['--force', 'replace the file if it exists'],
      ],
      examples: ['tfwave init', "tfwave init envs --provider hashicorp/aws --to '~> 6.0'"],
    },
    {
      usage: 'lock [dir]',
      summary: 'Propose lockfiles for the roots that commit none',
      details:
        'It writes them to the branch tfwave-lockfiles. A version comes from --pin, a lockfile in your own tree, or an exact constraint, and is never guessed. Exits 2 when a root is left out.',
      options: [
        ['--pin <provider=version...>', 'the version in use'],
        ['--newest', 'for the rest, take what init chooses today'],
        ['--platform <platform...>', 'add hashes for these platforms too'],
        ['--tofu', 'use OpenTofu'],
      ],
      examples: ['tfwave lock --pin hashicorp/aws=5.100.0 --platform darwin_arm64'],
    },
    {
      usage: 'start <file>',
      summary: 'Freeze a contract and survey every stack',
      details:
        'The campaign takes the committed HEAD of the repository that holds the file. The command follows it to its first gate, and Ctrl-C stops only the following. Exits 4 when no worker has answered yet.',
      options: [
        ['--id <id>', 'name the campaign (default: provider and version, as in aws-6)'],
        ['--survey-only', 'pause after the survey, before any gate'],
        ['-d, --detach', 'return once the contract is frozen'],
      ],
      examples: ['tfwave start campaign.yaml', 'tfwave start campaign.yaml --id aws-6-trial --survey-only'],
    },
    {
      usage: 'amend <id> <file>',
      summary: 'Change the contract of a waiting campaign',
      details: `The amendment is approved under the rules of the present contract. ${DECISION_EXITS}`,
      options: [['--reason <text>', 'why, for the record']],
      examples: ["tfwave amend aws-6 campaign.yaml --reason 'Add the fixes branch'"],
    },
    {
      usage: 'held <path>',
      summary: 'Tell ordinary CI whether a campaign holds a directory',
      details:
        'A stack is held from its apply until its merge. The path is a directory in any clone, and covers the roots under it. Exits 0 when free, 2 when held, and 1 when it cannot tell.',
      options: [['--wait', 'wait until it is free']],
      examples: ['tfwave held envs/prod && terraform -chdir=envs/prod apply'],
    },
    {
      usage: 'prune',
      summary: 'Clear the working copies of campaigns that have ended',
      details: 'Evidence and state backups always stay.',
      options: [['--dry-run', 'only say what would go']],
      examples: ['tfwave prune --dry-run'],
    },
  ],
};
