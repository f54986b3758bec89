import { listed } from '../../../domain/wording.js';
import { follow } from '../../next-steps.js';
import { nextLine } from '../../render/layout.js';
import { renderStatus } from '../../render/status.js';
import { oneLine } from '../../render/terminal.js';
import { EXIT_QUEUED, tfwave } from '../campaigns.js';
import { followCampaign } from '../follow.js';
import { note, type OutputOptions, print, respond } from '../output.js';

const MOST_FILES = 50;

export async function run(
  file: string,
  options: OutputOptions & { id?: string; surveyOnly?: boolean; detach?: boolean },
): Promise<number> {
  const say = options.json ? note : print;
  const started = await tfwave.start(file, {
    id: options.id,
    surveyOnly: options.surveyOnly,
    onLaunch: () =>
      say('Launched the embedded Temporal server and a worker in the background. `tfwave down` stops them.'),
  });
  const { id, commit, queued, uncommitted } = started;
  if (uncommitted.length > 0) {
    say(
      `These files have uncommitted changes, which the campaign leaves out: ${oneLine(listed(uncommitted, MOST_FILES))}`,
    );
  }
  const next = [follow(id)];
  if (queued) {
    const text = `No worker answered, so ${id} is queued. It begins when one does: \`tfwave worker\` starts one.`;
    respond(options, { ...started, next }, [text, ...next.map(nextLine)].join('\n'));
    return EXIT_QUEUED;
  }
  if (!options.json) print(`Started ${id} on commit ${commit.slice(0, 12)}.\n\n`);
  const status = await (options.detach ? tfwave.status(id) : followCampaign(id, options));
  respond(options, { ...status, ...started }, () =>
    options.detach ? next.map(nextLine).join('\n') : renderStatus(status),
  );
  return 0;
}
