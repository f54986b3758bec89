import type { Client, Connection } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import { messageOf, TfwaveError } from '../domain/errors.js';

const SEARCH_ATTRIBUTES = ['TfwaveState', 'TfwaveWaitingFor'];
const KEYWORD = 2;
/** Temporal's default forgets a finished campaign after a day. */
const RETENTION_SECONDS = 10 * 365 * 24 * 3600;
const CALL_TIMEOUT_MS = 10_000;

const soon = <T>(client: Client, call: () => Promise<T>) => client.withDeadline(Date.now() + CALL_TIMEOUT_MS, call);

/** A workflow that sets an unknown search attribute is stuck, so a worker does not start without them. */
export async function ensureSearchAttributes(client: Client, address: string): Promise<void> {
  const { namespace } = client.options;
  await soon(client, () => client.workflowService.describeNamespace({ namespace })).catch((cause: unknown) => {
    throw new TfwaveError(
      'namespace-unusable',
      `Cannot use the namespace ${namespace} at ${address}: ${messageOf(cause)}`,
      `Check TEMPORAL_NAMESPACE, or create it: temporal operator namespace create --address ${address} --namespace ${namespace} --retention 90d`,
      { cause },
    );
  });
  const missing = await missingSearchAttributes(client);
  if (missing.length === 0) return;
  const searchAttributes = Object.fromEntries(missing.map((name) => [name, KEYWORD]));
  const { operatorService } = client.connection as Connection;
  try {
    await soon(client, () => operatorService.addSearchAttributes({ namespace, searchAttributes }));
  } catch (cause) {
    // Another worker may have been first.
    if ((await missingSearchAttributes(client)).length === 0) return;
    const flags = missing.map((name) => `--name ${name} --type Keyword`).join(' ');
    const cloudFlags = missing.map((name) => `--search-attribute ${name}=Keyword`).join(' ');
    throw new TfwaveError(
      'search-attributes-missing',
      `The namespace ${namespace} lacks ${missing.join(' and ')}, and this worker cannot add them: ${messageOf(cause)}`,
      `temporal operator search-attribute create --address ${address} --namespace ${namespace} ${flags}\n` +
        `On Temporal Cloud: tcld namespace search-attributes add --namespace ${namespace} ${cloudFlags}`,
      { cause },
    );
  }
}

/** Asks with a query, because Temporal Cloud does not serve the operator API that lists them. */
async function missingSearchAttributes(client: Client): Promise<string[]> {
  const missing = await Promise.all(
    SEARCH_ATTRIBUTES.map((name) =>
      soon(client, () => client.workflow.count(`${name} = 'none'`)).then(
        () => [],
        () => [name],
      ),
    ),
  );
  return missing.flat();
}

export async function keepFinishedCampaigns(client: Client): Promise<void> {
  const { namespace } = client.options;
  const { config } = await soon(client, () => client.workflowService.describeNamespace({ namespace }));
  if (Number(config?.workflowExecutionRetentionTtl?.seconds) >= RETENTION_SECONDS) return;
  const workflowExecutionRetentionTtl = msToTs(RETENTION_SECONDS * 1000);
  await soon(client, () =>
    client.workflowService.updateNamespace({ namespace, config: { workflowExecutionRetentionTtl } }),
  );
}
