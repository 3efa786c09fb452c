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
export function leftBehindLines(left: LeftBehind): string[] {
  return [`Taken over from ${left.holder}.`, ...workLines(left)];
}

/** For the row of a claim that is given up, so that its next holder finds the work. Empty where no commit is left. */
export function givenUpLines(left: LeftBehind): string[] {
  return left.commits?.length ? [`Given up by ${left.holder}.`, ...workLines(left)] : [];
}

/** For the row of a task that is released unfinished. It stays true once the files are committed. */
export function uncommittedNote(status: string, branch: string | null, files: string[]): string {
  const where = branch ? `, and so not on ${branch}` : '';
  return `Uncommitted when it was released as ${status}${where}: ${listOf(files, MOST_NAMED)}.`;
}

/** For whoever releases it. */
export function uncommittedWarning(id: string, branch: string | null, files: string[]): string {
  return `${id} leaves uncommitted work: ${listOf(files, MOST_NAMED)}. Before you pull another task, commit that ${branch ? `on ${branch}` : 'on a branch'} for whoever takes this one up, or discard it.`;
}

function workLines({ branch, commits, uncommitted }: LeftBehind): string[] {
  const work =
    commits === null
      ? `Its branch ${branch} is not in this clone: fetch it, or ask for it.`
      : commits.length > 0
        ? `It left ${plural(commits.length, 'commit')}${branch ? ` on ${branch}` : ''}: ${listOf(commits, MOST_NAMED)}.`
        : `It left no commit${branch ? ` on ${branch}` : ''}.`;
  const files = uncommitted.length > 0 ? [`It left uncommitted: ${listOf(uncommitted, MOST_NAMED)}.`] : [];
  return [...(branch === null && commits === null ? [] : [work]), ...files];
}
