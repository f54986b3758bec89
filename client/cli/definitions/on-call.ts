import { Option } from 'commander';
import { requiredReason } from './approver.js';
import type { CommandGroup } from './define.js';
import { DECISION_EXITS } from './operator.js';

const REASON = ['--reason <text>', 'why, for the record'] as const;

export const onCall: CommandGroup = {
  title: 'On call',
  commands: [
    {
      usage: 'logs <id> <stack>',
      summary: "Print a stack's Terraform and check output, redacted",
      examples: ['tfwave logs aws-6 envs/prod'],
    },
    {
      usage: 'pause <id>',
      summary: 'Let running applies finish, and start no more',
      details: DECISION_EXITS,
      options: [REASON],
      examples: ["tfwave pause aws-6 --reason 'Error rates are up'"],
    },
    {
      usage: 'resume <id>',
      summary: 'Go on after a pause, and retry what failed',
      details: `It also looks for a merge at once. ${DECISION_EXITS}`,
      examples: ['tfwave resume aws-6'],
    },
    {
      usage: 'resolve <id> <stack>',
      summary: 'Settle an apply whose outcome is unknown',
      details: `Look at the state and the real resources first. The old plan is never used again. ${DECISION_EXITS}`,
      options: [
        new Option('--applied', 'it went through: go on to the second plan').conflicts('replan'),
        ['--replan', 'survey the stack again, and bring the new plan to the gate'],
        REASON,
      ],
      examples: ['tfwave resolve aws-6 envs/prod --replan'],
    },
    {
      usage: 'skip <id> <stack>',
      summary: 'Take a stack out of the campaign, as it is',
      details: DECISION_EXITS,
      options: [requiredReason()],
      examples: ["tfwave skip aws-6 envs/legacy --reason 'It is retired next month'"],
    },
    {
      usage: 'rollback <id>',
      summary: 'Take stacks back to the old provider',
      details: `Nothing is applied before someone approves the inverse plans. It works on an ended campaign too. ${DECISION_EXITS}`,
      options: [
        ['--reason <text>', 'why, for the record; needed unless it is a dry run'],
        new Option('--wave <wave>', 'only this wave').conflicts('stack'),
        ['--stack <stack>', 'only this stack'],
        ['--dry-run', 'say what would happen, and what cannot come back'],
      ],
      examples: ['tfwave rollback aws-6 --dry-run', "tfwave rollback aws-6 --wave canary --reason 'Logins fail'"],
    },
    {
      usage: 'abort <id>',
      summary: 'End a campaign where it stands',
      details: `It waits for running applies, undoes nothing, and lists what is applied but not merged. ${DECISION_EXITS}`,
      options: [REASON],
      examples: ["tfwave abort aws-6 --reason 'We wait for 6.47'"],
    },
    {
      usage: 'evidence [id]',
      summary: 'Export a redacted evidence bundle, or verify one',
      details: "It reads this machine's evidence store, and needs no server. A bundle that fails verification exits 1.",
      options: [
        ['--out <file>', 'where to write it (default: ID-evidence.tgz)'],
        new Option('--verify <file>', 'check a bundle against its manifest').conflicts('out'),
      ],
      examples: ['tfwave evidence aws-6 --out aws-6.tgz', 'tfwave evidence --verify aws-6.tgz'],
    },
  ],
};
