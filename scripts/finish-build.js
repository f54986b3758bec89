// What tsc leaves undone. A prebuilt workflow bundle starts a worker three times as fast.
import { chmod, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';

const built = (path) => fileURLToPath(new URL(`../dist/${path}`, import.meta.url));

await chmod(built('client/cli/main.js'), 0o755);
const { code } = await bundleWorkflowCode({
  workflowsPath: built('workflows/index.js'),
  logger: new DefaultLogger('ERROR'),
});
await writeFile(built('workflow-bundle.js'), code);
