// What git's history and the PKB know of ticks that were made before this run.
import { groupBy, mapInParallel } from '../../base/collections.js';
import { attempt, SyncError } from '../../base/errors.js';
import type { ArchivedTask } from '../../devlog/history.js';
import { finishedTasks } from '../../plan/checkpoint/archive.js';
import { originsOf } from '../../plan/checkpoint/origins.js';
import { findPastTicks, mayHoldResolved, type PastTick } from '../../plan/checkpoint/past-ticks.js';
import {
  findRepeats,
  type Precedent,
  precedentsOf,
  rewordedRepeats,
  timesOpened,
  wasReopenedSince,
} from '../../plan/checkpoint/repeats.js';
import { isWaiting, type Ledger } from '../../plan/completion/ledger.js';
import { archivedLink, type Link } from '../../plan/files/link.js';
import type { Tree } from '../../plan/files/tree.js';
import { subtree, type Task, type Todo } from '../../todo/parse.js';
import type { Context } from '../context.js';

/** Most such ticks are recent, and the whole history of todo.md may be long. */
const RECENT_COMMITS = 30;

/** Who resolved those of the tasks that are resolved in a commit's todo.md already, and when. */
export async function pastTicks(
  context: Context,
  tasks: Task[],
  tree: Tree,
  commit: string | null,
  accountedFor: Iterable<Task> = [],
): Promise<Map<Task, PastTick>> {
  const elsewhere = tasks.find(({ file }) => file !== tree.files.todoName);
  if (elsewhere && !tree.files.hasOneFile) {
    const byFile = [...groupBy(tasks, ({ file }) => file)];
    const found = await mapInParallel(byFile, ([file, some]) => pastTicks(context, some, tree.at(file), commit));
    return new Map(found.flatMap((each) => [...each]));
  }
  if (commit === null || tasks.length === 0 || !mayHoldResolved(tree.files.todo)) return new Map();
  const committed = groupBy(tree.todo.tasks, ({ state, key }) => state + key);
  for (const { state, key } of accountedFor) committed.get(state + key)?.pop();
  const sought = tasks.filter(({ state, key }) => committed.get(state + key)?.pop());
  if (sought.length === 0) return new Map();
  const path = context.files.locateOr(tree.files.todoName);
  const recent = await context.fileLog.changes(commit, path, RECENT_COMMITS);
  const found = findPastTicks(sought, recent);
  if (found.size === sought.length || recent.length < RECENT_COMMITS) return found;
  return findPastTicks(sought, await context.fileLog.changes(commit, path));
}

/** The commit that holds a tick first, at or before `commit`. Null when none does. */
export async function commitsOfTicks(
  context: Context,
  links: Link[],
  tree: Tree,
  commit: string | null,
): Promise<(link: Link) => Promise<string | null>> {
  const inTodo = links.filter((link) => !link.archived).map((link) => link.task);
  const tip = commit ?? context.repo.head;
  const committed = inTodo.length === 0 || commit !== null ? tree : await context.files.read('head', true);
  const past = await pastTicks(context, inTodo, committed, tip);
  return async ({ archived, task }) => {
    if (!archived) return past.get(task)?.commit ?? null;
    const { commit: ticked, id } = archived.entry.meta;
    return ticked ?? (tip && context.fileLog.lastTouching(tree.pathOf(archived.entry), `"${id}"`, tip));
  };
}

export interface Past {
  past: Map<Task, PastTick>;
  repeats: Map<Task, Precedent>;
  origins: Map<Task, string>;
  /** Ticks of archived tasks, where only the row can tell a new completion from a copy, and it cannot be read. */
  inDoubt: Set<Task>;
}

/** For a checkpoint of `todo`. `trees` hold the devlogs that it adds to, the work tree's last. */
export async function recall(context: Context, todo: Todo, head: Tree, trees: Tree[]): Promise<Past> {
  const tasks = finishedTasks(todo).flatMap(subtree);
  const precedents = precedentsOf(tasks, head, trees);
  // The commit that resolved a kept line also made its entry.
  const kept = new Set(
    [...groupBy(precedents, ([task]) => task.key).values()].flatMap((twins) =>
      twins.slice(0, twins[0]?.[1].filter(({ entry }) => entry.meta.kept).length).map(([task]) => task),
    ),
  );
  const past = await pastTicks(
    context,
    tasks.filter((task) => !kept.has(task)),
    head,
    context.repo.head,
    kept,
  );
  const [reopenedRows, inDoubt] = [new Set<string>(), new Set<Task>()];
  let ledger: Ledger | undefined;
  await mapInParallel([...precedents], async ([task, archived]) => {
    const last = archived.findLast(({ isCommitted }) => isCommitted);
    if (task.pkbId === null || !last) return;
    ledger ??= context.ledger.read();
    const sent = ledger.unarchived(task.pkbId)?.receipt;
    const wasSentAnew = sent !== undefined && !archivedLink(task.pkbId, last).receipts.includes(sent);
    // A line that comes back ticked, and was never seen open, is a stale copy whatever became of its row.
    if (timesOpened([task], todo, head.todo, past) === 0 && !wasSentAnew) return;
    const isAnew = await isTickedAnew(context, task, last);
    if (isAnew === 'unknown') inDoubt.add(task);
    else if (isAnew) reopenedRows.add(task.pkbId);
  });
  const reworded = rewordedRepeats(
    tasks.filter((task) => !precedents.has(task)),
    todo,
    head,
    trees,
  );
  const repeats = new Map([...reworded, ...findRepeats(todo, { precedents, head, past, reopenedRows })]);
  return { past, repeats, inDoubt, origins: originsOf(tasks, todo, head.todo, trees.at(-1) as Tree) };
}

/** Whether the row was opened again after this entry. */
export async function isTickedAnew(
  context: Context,
  { pkbId }: Task,
  last: ArchivedTask,
): Promise<boolean | 'unknown'> {
  if (pkbId === null) return false;
  const link = archivedLink(pkbId, last);
  const row = await attempt(() => context.pkb?.get(pkbId));
  const ledger = context.ledger.read();
  if (!(row instanceof SyncError)) return Boolean(row && wasReopenedSince(link, row, ledger.isSettled(link)));
  // An entry whose tick still waits will complete the row itself.
  const record = ledger.recordFor(link);
  return record && isWaiting(record.outcome) ? false : 'unknown';
}
