import { TfwaveError } from '../../domain/errors.js';
import { canonicalJson, sha256 } from '../../domain/hashes.js';
import type { Campaign } from '../evidence/frozen.js';
import { DECLINED, type Forge, type PullRequest, type Text } from '../forge/forge.js';
import { openForge } from '../forge/open-forge.js';
import type { Host } from '../host.js';
import { readRecord, updateRecord } from './record.js';

const isDeclined = (error: unknown) => error instanceof TfwaveError && error.code === DECLINED;

/** The pull request of one branch. Every step can be taken again without making a second one. */
export class WaveRequest {
  private opened: Forge | undefined;

  private constructor(
    private readonly campaign: Campaign,
    private readonly branch: string,
    private readonly connect: () => Promise<Forge>,
  ) {}

  /** Undefined for a campaign that lands by branch. */
  static of({ env }: Host, campaign: Campaign, branch: string): WaveRequest | undefined {
    const { remote, contract } = campaign.frozen;
    if (!remote || contract.landing !== 'pull_request') return undefined;
    return new WaveRequest(campaign, branch, () => openForge(env, remote.url));
  }

  private async forge(): Promise<Forge> {
    return (this.opened ??= await this.connect());
  }

  private async findOpen(): Promise<PullRequest | undefined> {
    return (await this.forge()).findOpen({ branch: this.branch, base: this.campaign.frozen.base });
  }

  /** The one on record or, where that is closed or the answer to its making was lost, the branch's open one. */
  async current(): Promise<PullRequest | undefined> {
    const record = await readRecord(this.campaign.store, this.branch);
    if (!record?.waiting) return undefined;
    const known = record.request && (await (await this.forge()).read(record.request.number));
    return known && known.state !== 'closed' ? known : ((await this.findOpen()) ?? known);
  }

  /** Undefined where the forge will not, as when the branch has been rewritten since. */
  async reopen({ number }: PullRequest): Promise<PullRequest | undefined> {
    try {
      const request = await (await this.forge()).setState(number, 'open');
      return request.state === 'open' ? request : undefined;
    } catch (error) {
      if (isDeclined(error)) return undefined;
      throw error;
    }
  }

  /** A description is written only when tfwave has something new to say, so a person's edit lasts until then. */
  async offer(open: PullRequest | undefined, text: Text): Promise<PullRequest> {
    const { store } = this.campaign;
    const hash = sha256(canonicalJson(text));
    const known = (await readRecord(store, this.branch))?.request;
    const found = open ?? (await this.findOpen());
    const request = found ?? (await this.create(text));
    if (found && (known?.number !== found.number || known.text !== hash)) {
      await (await this.forge()).describe(found.number, text);
    }
    await updateRecord(store, this.branch, { request: { number: request.number, text: hash } });
    return request;
  }

  private async create(text: Text): Promise<PullRequest> {
    try {
      return await (await this.forge()).create({ branch: this.branch, base: this.campaign.frozen.base }, text);
    } catch (error) {
      // Both forges decline a second open request, which is how an earlier try that got through shows itself.
      const made = isDeclined(error) ? await this.findOpen() : undefined;
      if (made) return made;
      throw error;
    }
  }

  async close(): Promise<void> {
    const request = await this.current();
    if (request?.state === 'open') await (await this.forge()).setState(request.number, 'closed');
  }
}
