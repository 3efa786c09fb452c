import { type LeftBehind, leftBehindLines } from '../plan/claims/left-behind.js';
import { type Quiet, takeOverCall } from '../plan/claims/quiet.js';
import { shellLine } from '../plan/drift/fix.js';
import { timeSince } from './rows.js';

export function quietWords({ since, isWorktreeGone }: Quiet): string {
  return isWorktreeGone ? 'quiet: its worktree is gone' : `quiet for ${timeSince(since)}`;
}

/** The command that takes the task over. */
export function takeOverCommand(id: string, quiet: Quiet): string {
  return shellLine({ program: 'pkb-sync', calls: [takeOverCall(id, quiet)], git: [] });
}

export function takeOverLines(left: LeftBehind): string[] {
  return [
    ...leftBehindLines(left),
    ...(left.worktree ? [`Its worktree is ${left.worktree}. Nothing there was changed.`] : []),
  ];
}
