import { setTimeout as sleep } from 'node:timers/promises';
import { log } from '@temporalio/activity';
import { TfwaveError } from '../../domain/errors.js';
import { isTerraformFile } from '../../domain/terraform/files.js';
import { listed } from '../../domain/wording.js';
import { cancellation } from '../boundary.js';
import type { Campaign } from '../evidence/frozen.js';
import type { PullRequest } from '../forge/forge.js';
import { changedFiles, freshTipOf, isAncestor } from '../git/repository.js';
import type { Host } from '../host.js';
import { branchHome } from './branch-home.js';
import { type Changes, type Landing, missingChanges } from './changes.js';
import { branchOf, readRecord, updateRecord } from './record.js';
import { WaveRequest } from './wave-request.js';

/** A forge's API can tell of a merge a moment before its git servers have it. */
const REPLICATION_MS = 3000;

interface Lack {
  tip: string;
  files: Changes;
}

/** How far one landing has come. Only the content of the base branch says that it has landed, never the forge. */
export class LandingProgress {
  readonly branch: string;
  readonly request: WaveRequest | undefined;
  private seen: Lack | undefined;

  constructor(
    private readonly host: Host,
    private readonly campaign: Campaign,
    private readonly landing: Landing,
  ) {
    this.branch = branchOf(campaign.frozen.id, landing.name);
    this.request = WaveRequest.of(host, campaign, this.branch);
  }

  /** What the base branch lacks, and where the request stands. Undefined once it has landed. */
  async look(): Promise<(Lack & { request: PullRequest | undefined }) | undefined> {
    let lack = await this.lack();
    const request = lack.files.size > 0 ? await this.request?.current() : undefined;
    if (request && request.state !== 'open') lack = await this.lack();
    if (request?.state === 'merged' && lack.files.size > 0) {
      await sleep(REPLICATION_MS, undefined, { signal: cancellation() });
      lack = await this.lack();
      if (lack.files.size > 0) throw await this.mergedWithout(request, lack);
    }
    if (lack.files.size > 0) return { ...lack, request };
    await this.settle(lack.tip);
    return undefined;
  }

  private async lack(): Promise<Lack> {
    const { campaign, seen } = this;
    const tip = await freshTipOf(campaign.frozen);
    const files = seen && !(await this.mayHaveLanded(seen.tip, tip)) ? seen.files : undefined;
    return (this.seen = { tip, files: files ?? (await missingChanges(this.host.home, campaign, this.landing, tip)) });
  }

  /** Most commits in a busy repository cannot be the merge, and are not worth a checkout. */
  private async mayHaveLanded(from: string, to: string): Promise<boolean> {
    if (from === to) return false;
    const { repository, fixes } = this.campaign.frozen;
    const wanted = new Set([...fixes.map(({ path }) => path), ...(this.seen?.files.keys() ?? [])]);
    return (await changedFiles(repository, from, to)).some((path) => isTerraformFile(path) || wanted.has(path));
  }

  /** Said once: the request is then off the record, so that a resume opens another. */
  private async mergedWithout({ url }: PullRequest, { files }: Lack): Promise<TfwaveError> {
    await updateRecord(this.campaign.store, this.branch, { request: undefined });
    return new TfwaveError(
      'merged-without-change',
      `${url} is merged, but ${this.campaign.frozen.base} still lacks the change to ${listed([...files.keys()])}. It was edited, reverted or merged into another branch.`,
      `Delete ${this.branch} if someone has added to it, then resume to open a request for what is missing.`,
    );
  }

  /** Closes a request whose change came in another way. The forge itself sees to one whose commit did. */
  private async settle(tip: string): Promise<void> {
    const { store, frozen } = this.campaign;
    const record = await readRecord(store, this.branch);
    if (!record?.waiting) return;
    try {
      const head = this.request && (await branchHome(frozen).headOf(this.branch));
      const isSpare = head && record.commits.includes(head) && !(await isAncestor(frozen.repository, head, tip));
      if (isSpare) await this.request?.close();
    } catch (error) {
      if (!(error instanceof TfwaveError)) throw error;
      log.warn(`The request for ${this.branch} may still be open. ${error.message}`);
    }
    await updateRecord(store, this.branch, { waiting: false, request: undefined });
  }
}
