import { TfwaveError } from '../../domain/errors.js';
import { cancellation } from '../boundary.js';
import type { Frozen } from '../evidence/frozen.js';
import { deleteBranch, moveBranch } from '../git/branches.js';
import { push, remoteHead } from '../git/remote.js';
import { commitOf } from '../git/repository.js';

/** Where a campaign's branches are: beside its base branch, in the checkout or on the remote. */
export interface BranchHome {
  name: string;
  headOf(branch: string): Promise<string | undefined>;
  move(branch: string, commit: string, head: string | undefined): Promise<void>;
  /** False if it had to be left. */
  drop(branch: string, head: string): Promise<boolean>;
}

export function branchHome({ repository, base, remote }: Frozen): BranchHome {
  if (remote) {
    const tracked = { repository, base, remote };
    return {
      name: remote.url,
      headOf: (branch) => remoteHead(tracked, branch, cancellation()),
      move: (branch, commit, lease) => push(tracked, { branch, commit, lease }, cancellation()),
      drop: (branch, lease) => push(tracked, { branch, lease }, cancellation()).then(() => true),
    };
  }
  return {
    name: repository,
    headOf: (branch) => commitOf(repository, `refs/heads/${branch}`),
    async move(branch, commit, head) {
      if ((await moveBranch(repository, branch, commit)) || head) return;
      throw new TfwaveError(
        'branch-refused',
        `git cannot make the branch ${branch} in ${repository}.`,
        'Rename any branch called tfwave, then resume.',
      );
    },
    drop: (branch) => deleteBranch(repository, branch),
  };
}
