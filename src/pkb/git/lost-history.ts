// What the user is told when the branch no longer leads on from the last tip that this clone saw.
import { SyncError } from '../../base/errors.js';
import { listOf, shellQuote } from '../../base/text.js';
import type { Address } from './address.js';
import type { Rejoined } from './rejoin.js';

export interface Loss {
  label: string;
  address: Address;
  branch: string;
  /** The project's root, and the git directory of our copy. */
  root: string;
  gitDir: string;
  last: string;
  /** Null when the branch is gone. */
  tip: string | null;
  /** What to push. Null when the copy no longer has `last`. With `overwrites`, it does not lead on from `tip`. */
  restore: (Rejoined & { overwrites?: boolean }) | null;
  /** The files that record `last`. */
  records: string[];
}

export function lostHistory(loss: Loss): SyncError {
  const { label, last, tip, restore } = loss;
  const problem =
    tip === null
      ? `The branch of the PKB at ${label} is gone.`
      : `The branch of the PKB at ${label} was set back or replaced: it lacks ${last.slice(0, 7)}, which this clone has seen there.`;
  const unmerged = restore?.unmerged.length
    ? ` Our changes to ${listOf(restore.unmerged)} cannot be merged, and will be only in the branch's history.`
    : '';
  const first = restore
    ? `To restore what it lost, run \`${pushLine(loss, restore)}\`.${unmerged}`
    : 'This clone cannot restore it, but another that has used the PKB will say how.';
  const accept = `rm -f ${loss.records.map(shellQuote).join(' ')}`;
  const outcome = tip === null ? 'start an empty PKB' : 'accept the branch as it is';
  return new SyncError('unreachable', problem, `${first} To give that up and ${outcome}, run \`${accept}\`.`);
}

/** A named remote is pushed to from the project, whose config may hold the way in. */
function pushLine({ address, branch, root, gitDir, tip }: Loss, restore: NonNullable<Loss['restore']>): string {
  const ref = `refs/heads/${branch}`;
  const lease = restore.overwrites ? [`--force-with-lease=${ref}:${tip}`] : [];
  const git = (...words: string[]): string => ['git', ...words].map((word) => shellQuote(word)).join(' ');
  const push = (remote: string): string[] => ['push', '--no-verify', ...lease, remote, `${restore.commit}:${ref}`];
  if (address.name !== undefined && address.passedOver.length === 0)
    return `${git('-C', root, 'fetch', '--no-tags', gitDir, restore.commit)} && ${git('-C', root, ...push(address.name))}`;
  // Over http a user name may be a token, and over ssh it is needed.
  const url = new Map(address.options).get('pushurl') ?? address.url;
  return git('--git-dir', gitDir, ...push(url.replace(/^(https?:\/\/)[^/]*@/i, '$1').replace(/\?.*/, '')));
}
