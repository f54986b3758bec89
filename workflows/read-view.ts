import type { ViewPage, ViewPageRequest } from '../activities/evidence/view-pages.js';
import { readViewPage } from './activities.js';
import { activityFailure } from './failures.js';

/** Serves redacted evidence to a client that does not share the worker's disk. */
export async function readView(request: ViewPageRequest): Promise<ViewPage> {
  try {
    return await readViewPage(request);
  } catch (error) {
    throw activityFailure(error);
  }
}
