import { mapInParallel } from '../../base/collections.js';
import { attempt, SyncError } from '../../base/errors.js';
import type { ListedRow } from '../../pkb/backend.js';
import type { Row } from '../../pkb/row.js';
import { holderOnRow } from '../../plan/claims/holders.js';
import type { LeftBehind } from '../../plan/claims/left-behind.js';
import { bindingOf, type Quiet, quietOf } from '../../plan/claims/quiet.js';
import { notesOf } from '../../plan/rows/row-notes.js';
import type { Context } from '../context.js';

export function quietness(context: Context, row: Row): Quiet | null {
  return quietOf(row, context.bindings.all(), context.now(), context.quietAfterMs);
}

/** The quiet claims on these rows, most urgent first. A row that cannot be read is passed over. */
export async function quietAmong(context: Context, rows: ListedRow[]): Promise<{ row: Row; quiet: Quiet }[]> {
  const underWay = rows.filter(({ status }) => status === 'in_progress').sort((a, b) => a.priority - b.priority);
  const found = await mapInParallel(underWay, async ({ id }) => {
    const row = await attempt(() => context.pkb?.get(id));
    const quiet = row && !(row instanceof SyncError) ? quietness(context, row) : null;
    return quiet ? [{ row: row as Row, quiet }] : [];
  });
  return found.flat();
}

/** Looks at the holder's branch and worktree, and changes neither. */
export async function leftBehindOn(context: Context, row: Row): Promise<LeftBehind> {
  const { commits, refs, trunk, repo } = context;
  const bindings = context.bindings.all();
  // A pull that puts the row aside has written its new claim already.
  const binding = bindingOf(row, bindings) ?? bindings.find(({ unfinished }) => unfinished?.replaces?.row === row.id);
  const worktree = binding && !binding.worktreeIsGone ? binding.worktree : null;
  const found = worktree === null ? null : await attempt(() => refs.stateOfWorktree(worktree));
  const state = found instanceof SyncError ? null : found;
  const { remote, tip, local, name } = await trunk.choice();
  const branches = await trunk.branches();
  const shaOf = (ref: string): string | undefined => branches.find((each) => each.ref === ref)?.sha;
  const workOn = async (branch: string | null, at?: string | null): Promise<Pick<LeftBehind, 'branch' | 'commits'>> => {
    // Another clone's branch may share its name with one of ours.
    const head = at ?? (binding && shaOf(`refs/heads/${branch}`)) ?? shaOf(`refs/remotes/${remote}/${branch}`);
    const merged = [tip, branch === name ? null : local].filter((commit) => commit !== null);
    // Git may have pruned the commits of a worktree that is gone.
    const subjects = head ? await attempt(() => commits.subjects(head, merged)) : null;
    return { branch, commits: subjects instanceof SyncError ? null : subjects };
  };
  const claimedOn = row.claim?.branch ?? null;
  const { sign } = binding ?? {};
  const last = await (state
    ? workOn(state.branch, state.head)
    : workOn(sign?.branch ?? (sign?.detachedAt ? null : claimedOn), sign?.detachedAt));
  // The worktree may have gone on to a new branch, or be in the middle of a rebase.
  const first = claimedOn === null || claimedOn === last.branch ? last : await workOn(claimedOn);
  const isOnFirst = first.commits?.length && (last.branch === null || !last.commits?.length) && claimedOn !== name;
  return {
    holder: holderOnRow(row),
    ...(isOnFirst ? first : last),
    worktree: worktree === repo.root ? null : worktree,
    uncommitted: state?.changed ?? [],
    lastNote: notesOf(row).at(-1)?.text ?? null,
  };
}
