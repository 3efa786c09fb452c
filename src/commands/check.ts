import { SyncError } from '../base/errors.js';
import { CONFIG_FILE } from '../config/config.js';
import { type Range, rangeSince, resolveCommit, unpushedRange } from '../git/range.js';
import { type CloneOptions, withClone } from '../sync/clone.js';
import { judgeTip } from '../sync/gate.js';
import { type Verdict, verdictOf } from '../sync/judge.js';

export interface CheckOptions extends CloneOptions {
  /** Judge the commits since this revision, not those that no remote has. */
  base?: string | undefined;
}

export function check(options: CheckOptions = {}): Promise<Verdict> {
  return withClone(options, async (clone) => {
    const { root, head, branch } = clone.repo;
    const verdict =
      head && (await judgeTip(clone, { sha: head, branch, range: await rangeFor(root, head, options.base) }, false));
    return verdict
      ? verdictOf(verdict.judged, verdict.notes)
      : verdictOf([], [`HEAD has no ${CONFIG_FILE}, so there is nothing to check.`]);
  });
}

async function rangeFor(root: string, head: string, base: string | undefined): Promise<Range> {
  if (base === undefined) return unpushedRange(root, head);
  const commit = await resolveCommit(root, base);
  if (commit) return rangeSince(root, head, commit);
  throw new SyncError(
    'usage',
    `--base ${base} is no commit in this clone.`,
    'Check the name, or fetch it first if the clone is shallow.',
  );
}
