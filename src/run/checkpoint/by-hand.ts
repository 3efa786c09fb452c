import { uniqueBy } from '../../base/collections.js';
import { itemOf } from '../../devlog/entry.js';
import { editsForMoves } from '../../plan/checkpoint/follow-moves.js';
import { type Move, newEntryIds } from '../../plan/checkpoint/moves.js';
import type { Tree } from '../../plan/files/tree.js';
import type { TaskState } from '../../todo/states.js';
import type { EchoReport } from '../completion/reconcile.js';
import type { Context } from '../context.js';
import { withFiles } from '../files/edit-files.js';
import type { Retitling } from '../rows/sync-titles.js';
import type { ChangedRow } from '../trunk/landed.js';
import { planAll } from './plan-checkpoint.js';
import { recover } from './recover.js';

export interface ArchivedReport {
  state: TaskState;
  title: string;
  pkbId: string | null;
  devlog: string;
}

export interface SyncReport {
  archived: ArchivedReport[];
  echoes: EchoReport[];
  /** Rows whose cancellation reached the trunk. */
  cancelled?: ChangedRow[];
  /** Rows whose work was reverted there. */
  reverted?: ChangedRow[];
  retitled?: Retitling[];
  /** How many tasks left todo.md whose entries were there already. */
  swept?: number;
  warnings: string[];
}

export function reportMoves(moves: Move[]): ArchivedReport[] {
  return uniqueBy(
    moves.filter(({ isRepeat }) => !isRepeat),
    ({ entry }) => entry.meta.id,
  ).flatMap(({ path, entry }) =>
    itemOf(entry).tasks.map(({ state, title, pkbId }) => ({ state, title, pkbId, devlog: path })),
  );
}

/** Archives in the work tree. The echoes that this owes are left waiting in the ledger. */
export function checkpointWorkTree(
  context: Context,
  sweeps = false,
  since?: Tree,
): Promise<Omit<SyncReport, 'echoes'>> {
  const { files, journals } = context;
  return withFiles(context, async () => {
    const tree = await files.read('work');
    tree.checkReadable();
    const { todos, moves, warnings } = await planAll(
      context,
      { head: since ?? (await files.read('head', true)), work: tree },
      sweeps,
    );
    const shortcuts = new Map(
      tree.names.map((name) => [
        name,
        { before: tree.at(name).files.todo, after: todos.get(name) ?? tree.at(name).files.todo },
      ]),
    );
    const edits = editsForMoves(tree, moves, 'work', shortcuts);
    if (edits.todos.size + edits.devlogs.size === 0) return { archived: [], warnings };
    journals.write('checkpoint', {
      todo: files.todoPath,
      moves,
      entries: newEntryIds(moves),
      swaps: [],
    });
    await files.write(edits);
    await recover(context, 'command');
    const swept = todos.size === 0 ? 0 : moves.filter(({ isRepeat }) => isRepeat).length;
    return { archived: reportMoves(moves), swept, warnings };
  });
}
