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
  const { commits, trunk, repo } = context;
  const binding = bindingOf(row, context.bindings.all());
  const worktree = binding && !binding.worktreeIsGone ? binding.worktree : null;
  const found = worktree === null ? null : await attempt(() => commits.stateOfWorktree(worktree));
  const state = found instanceof SyncError ? null : found;
  const branch = state ? state.branch : (binding?.sign?.branch ?? row.claim?.branch ?? null);
  const { remote, tip, local, name } = await trunk.choice();
  const refs = await trunk.branches();
  const shaOf = (ref: string): string | undefined => refs.find((each) => each.ref === ref)?.sha;
  // Another clone's branch may share its name with one of ours.
  const head = state?.head ?? (binding && shaOf(`refs/heads/${branch}`)) ?? shaOf(`refs/remotes/${remote}/${branch}`);
  const merged = [tip, branch === name ? null : local].filter((commit) => commit !== null);
  return {
    holder: holderOnRow(row),
    branch,
    commits: head ? await commits.subjects(head, merged) : null,
    worktree: worktree === repo.root ? null : worktree,
    uncommitted: state?.changed ?? [],
    lastNote: notesOf(row).at(-1)?.text ?? null,
  };
}
