import type { CommandGroup } from './define.js';

export const runtime: CommandGroup = {
  title: 'Runtime',
  commands: [
    {
      usage: 'up',
      summary: 'Run the embedded Temporal server and a worker',
      details: 'It stays in the foreground until Ctrl-C. Terraform runs with the credentials of this environment.',
      options: [['-d, --detach', 'run in the background, logging to up.log in the home']],
      examples: ['tfwave up', 'tfwave up --detach'],
    },
    {
      usage: 'down',
      summary: 'Stop the embedded server and its worker',
      details: 'A running apply finishes by itself. Campaigns go on at the next `tfwave up`.',
      examples: ['tfwave down'],
    },
    {
      usage: 'worker',
      summary: 'Run a worker alone, for your own Temporal server or Temporal Cloud',
      details: 'On any server but the embedded one it needs TFWAVE_ALLOWED_SIGNERS and TFWAVE_REPOSITORIES.',
      examples: ['TFWAVE_ALLOWED_SIGNERS=/etc/tfwave/allowed_signers TFWAVE_REPOSITORIES=/srv/infra tfwave worker'],
    },
    {
      usage: 'doctor',
      summary: 'Check the programs, the home, Temporal, the worker and signing',
      details: 'Exits 1 when a check fails.',
      examples: ['tfwave doctor'],
    },
  ],
};

export const offline: CommandGroup = {
  title: 'Without a server',
  commands: [
    {
      usage: 'diff <baseline> <candidate>',
      summary: 'Compare two plans and say what the upgrade changes',
      details:
        'Both files come from `terraform show -json PLAN`. Exits 0 with nothing for a person, 2 for drift or review, 3 for block, and 1 on an error.',
      options: [
        ['--markdown', 'print Markdown, for a pull request'],
        ['--contract <file>', "apply this contract's rules"],
      ],
      examples: ['tfwave diff baseline.json candidate.json', 'tfwave diff baseline.json candidate.json --markdown'],
    },
  ],
};
