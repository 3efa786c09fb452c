import { listOf, plural } from '../../base/text.js';

/** What an earlier holder has done towards a task, as far as this clone can see. */
export interface LeftBehind {
  holder: string;
  branch: string | null;
  /** Newest first, each as its short id and subject. Null where this clone does not have the branch. */
  commits: string[] | null;
  /** Known only in the clone that held the claim. */
  worktree: string | null;
  uncommitted: string[];
  lastNote: string | null;
}

const MOST_NAMED = 10;

/** For the row, which may be shared, and so gets no path of this machine. */
export function leftBehindLines({ holder, branch, commits, uncommitted }: LeftBehind): string[] {
  const work =
    commits === null
      ? `Its branch ${branch} is not in this clone: fetch it, or ask for it.`
      : commits.length > 0
        ? `It left ${plural(commits.length, 'commit')}${branch ? ` on ${branch}` : ''}: ${listOf(commits, MOST_NAMED)}.`
        : `It left no commit${branch ? ` on ${branch}` : ''}.`;
  const files = uncommitted.length > 0 ? [`It left uncommitted: ${listOf(uncommitted, MOST_NAMED)}.`] : [];
  return [`Taken over from ${holder}.`, ...(branch === null && commits === null ? [] : [work]), ...files];
}
