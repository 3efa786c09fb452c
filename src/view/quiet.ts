import { type LeftBehind, leftBehindLines } from '../plan/claims/left-behind.js';
import type { Quiet } from '../plan/claims/quiet.js';
import { timeSince } from './rows.js';

export function quietWords({ since, isWorktreeGone }: Quiet): string {
  return isWorktreeGone ? 'quiet: its worktree is gone' : `quiet for ${timeSince(since)}`;
}

/** The command that takes the task over. */
export function takeOverCommand(id: string, { isAgents }: Quiet): string {
  return `pkb-sync pull ${id}${isAgents ? '' : ' --force'}`;
}

export function takeOverLines(left: LeftBehind): string[] {
  return [
    ...leftBehindLines(left),
    ...(left.worktree ? [`Its worktree is ${left.worktree}. Nothing there was changed.`] : []),
  ];
}
