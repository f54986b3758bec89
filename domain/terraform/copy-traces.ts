import type { Plan } from '../plan/plan.js';
import { canonical, textAt } from '../plan/value.js';

// A working copy is not at the path where the user runs Terraform. These are the two ways in which that shows.

const writes = (plan: Plan) =>
  [...plan.changes.values()].filter(({ action }) => ['create', 'update', 'replace'].includes(action));

/** Objects to which the plan would give a value that holds the copy's own path, through `abspath()` or `path.cwd`. */
export const holdersOfPath = (plan: Plan, path: string): string[] =>
  writes(plan)
    .filter(({ after }) => canonical(after).includes(JSON.stringify(path).slice(1, -1)))
    .map(({ address }) => address);

/** Files that the plan would write by a relative path, and so in the copy. */
export const filesWrittenInPlace = (plan: Plan): string[] =>
  writes(plan)
    .filter(
      ({ type, after }) =>
        /^local_(sensitive_)?file$/.test(type) && textAt(after, 'filename')?.startsWith('/') === false,
    )
    .map(({ address }) => address);
