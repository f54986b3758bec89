import { Option } from 'commander';
import type { CommandGroup } from './define.js';
import { DECISION_EXITS } from './operator.js';

export const requiredReason = (): Option => new Option('--reason <text>', 'why, for the record').makeOptionMandatory();

export const approver: CommandGroup = {
  title: 'Approver',
  commands: [
    { usage: 'list', summary: 'List campaigns, those that wait first', examples: ['tfwave list'] },
    {
      usage: 'status <id>',
      summary: 'Show where a campaign stands, who is awaited and what to run next',
      options: [['--wait', 'follow it until it needs a person or has ended']],
      examples: ['tfwave status aws-6', 'tfwave status aws-6 --wait --json'],
    },
    {
      usage: 'causes <id>',
      summary: 'Show why plans differ, the dangerous causes first',
      options: [['--wave <wave>', 'only what this wave has']],
      examples: ['tfwave causes aws-6 --wave canary'],
    },
    {
      usage: 'show <id> <stack>',
      summary: "Show one stack's changes, applies and checks",
      options: [
        new Option('--text [plan]', "print Terraform's own text of a plan")
          .choices(['baseline', 'candidate', 'inverse', 'second'])
          .preset('candidate'),
        new Option('--reveal', 'show sensitive values; works only where the evidence is').conflicts('text'),
      ],
      examples: ['tfwave show aws-6 envs/prod', 'tfwave show aws-6 envs/prod --text baseline'],
    },
    {
      usage: 'explain <id> <cause...>',
      summary: 'Record why causes are acceptable',
      details: `An explanation covers the changes that were shown. A new one reopens the cause. ${DECISION_EXITS}`,
      options: [
        ['--reason <text>', 'why they are acceptable; needed unless you withdraw'],
        ['--allow-blocked', 'accept blocked causes too, such as a replacement'],
        new Option('--withdraw', 'take the explanation back').conflicts('allowBlocked'),
      ],
      examples: [
        "tfwave explain aws-6 3f9a1c07 --reason 'The new default is what we already run'",
        'tfwave explain aws-6 3f9a1c07 --withdraw',
      ],
    },
    {
      usage: 'approve <id>',
      summary: 'Approve the open gate',
      details: `It is refused while a cause of the wave is unexplained. ${DECISION_EXITS}`,
      options: [
        new Option('--digest <digest>', 'the digest of the gate that you reviewed').makeOptionMandatory(),
        ['--reason <text>', 'a note for the record'],
      ],
      examples: ['tfwave approve aws-6 --digest 5d41402abc4b2a76b971'],
    },
    {
      usage: 'reject <id>',
      summary: 'Turn the open gate down and pause for the operator',
      details: DECISION_EXITS,
      options: [requiredReason()],
      examples: ["tfwave reject aws-6 --reason 'Pin the encryption setting first'"],
    },
    {
      usage: 'history <id>',
      summary: 'Show who decided what, when and why',
      examples: ['tfwave history aws-6'],
    },
  ],
};
