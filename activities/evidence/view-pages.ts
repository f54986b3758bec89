import { TfwaveError } from '../../domain/errors.js';
import type { CampaignRef } from '../host.js';
import { openCampaign } from './frozen.js';
import { type View, type ViewArguments, type ViewName, views } from './views.js';

export interface ViewRequest<Name extends ViewName = ViewName> {
  campaign: CampaignRef;
  view: Name;
  arguments: ViewArguments<Name>;
}

export interface ViewPageRequest extends ViewRequest {
  offset: number;
}

export interface ViewPage {
  json: string;
  /** Absent on the last page. */
  next?: number;
}

/** Compressed, a page stays well below 256 KB. */
const PAGE_LENGTH = 200_000;

export async function readView<Name extends ViewName>(home: string, request: ViewRequest<Name>): Promise<View<Name>> {
  if (!Object.hasOwn(views, request.view))
    throw new TfwaveError('bad-view', 'There is no such view.', 'Upgrade the worker.');
  const view = views[request.view] as (campaign: unknown, input: unknown) => Promise<View<Name>>;
  return view(await openCampaign(home, request.campaign), request.arguments);
}

export async function readViewPage(home: string, request: ViewPageRequest): Promise<ViewPage> {
  const json = JSON.stringify(await readView(home, request));
  const end = request.offset + PAGE_LENGTH;
  return { json: json.slice(request.offset, end), ...(end < json.length ? { next: end } : {}) };
}
