// The old copies of rows that `migrate` has taken to another PKB.
import { attempt, SyncError } from '../../base/errors.js';
import { plural } from '../../base/text.js';
import { labelOf } from '../../pkb/location.js';
import { MoveStore } from '../../store/moves.js';
import type { Context } from '../context.js';

/** Null for `git:origin` and its like, which is another PKB in each repository. */
function movesFrom({ disk }: Context, location: string | undefined): MoveStore | null {
  return !location || /^git:[\w-]+(?:#|$)/i.test(location) ? null : new MoveStore(disk, labelOf(location));
}

/** Gives back warnings. */
export async function recordMove(context: Context, from: string, to: string, ids: string[]): Promise<string[]> {
  const { commonDir, root } = context.repo;
  const failure = await attempt(() => {
    movesFrom(context, to)?.forget(commonDir);
    if (ids.length > 0) movesFrom(context, from)?.record(commonDir, { to: labelOf(to), worktree: root, ids });
  });
  return failure instanceof SyncError
    ? [`Listings of ${labelOf(from)} will still show the old copies. ${failure.message}`]
    : [];
}

export interface MovedRows {
  /** Takes the old copies out of a listing of every repository. A clone's own listing shows what `pull` can take. */
  without<T extends { id: string }>(rows: T[]): T[];
  /** Of the old copies that `without` has met. */
  warnings(): string[];
}

export async function movedRows(context: Context, all = false): Promise<MovedRows> {
  const stored = await attempt(() => movesFrom(context, context.choice?.location)?.all() ?? []);
  const moves = (stored instanceof SyncError ? [] : stored).map((move) => ({ ...move, met: new Set<string>() }));
  const byId = new Map(moves.flatMap((move) => move.ids.map((id) => [id, move] as const)));
  return {
    without(rows) {
      for (const { id } of rows) byId.get(id)?.met.add(id);
      return all ? rows.filter(({ id }) => !byId.has(id)) : rows;
    },
    warnings: () =>
      moves.flatMap(({ met, to, worktree, file }) => {
        const problem = all
          ? `This leaves out ${plural(met.size, 'task')} that moved to ${to}.`
          : `This PKB has only old copies of ${plural(met.size, 'task')} that moved to ${to}.`;
        return met.size > 0
          ? `${problem} To see that work, run this in ${worktree}. If that move was undone, delete ${file}.`
          : [];
      }),
  };
}
