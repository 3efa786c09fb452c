import { groupBy } from '../base/collections.js';
import { attempt, SyncError } from '../base/errors.js';
import { printable } from '../base/text.js';
import { stateOfRow } from '../plan/completion/decide.js';
import { closingReceipt } from '../plan/completion/receipt.js';
import { checkpointWorkTree, type SyncReport } from '../run/checkpoint/by-hand.js';
import { logVanishedTicks, vanishedTicks } from '../run/checkpoint/vanished-ticks.js';
import { openRows } from '../run/completion/old-ticks.js';
import { reconcile } from '../run/completion/reconcile.js';
import { type Context, NO_PKB } from '../run/context.js';
import { editTodo, readRecovered } from '../run/files/edit-files.js';
import { readRevisions } from '../run/files/revisions.js';
import { type Retitling, syncTitles } from '../run/rows/sync-titles.js';
import { land } from '../run/trunk/land.js';
import { setState } from '../todo/edit.js';
import { isResolved } from '../todo/states.js';
import { box, echoFailures, movementLines, title } from '../view/sync.js';
import { orElse } from '../view/tasks.js';
import type { Command } from './command.js';

export interface TakenIn {
  pkbId: string;
  title: string;
  state: 'done' | 'superseded';
  file: string;
}

export interface SyncResult extends SyncReport {
  /** False when the PKB, or a row of it, could not be read or written. */
  ok: boolean;
  takenIn: TakenIn[];
  retitled: Retitling[];
}

export const sync: Command<object, SyncResult> = {
  name: 'sync',
  summary: 'bring todo.md, the devlog and the PKB into agreement, both ways',
  params: {},
  access: 'writes',
  skipsCatchUp: true,
  tool: {
    effect: 'changes-once',
    description:
      'Archive resolved tasks, mark the ticked ones done, and take in tasks that were closed or retitled elsewhere.',
  },
  run,
  render: (result, colors) =>
    orElse(
      result.ok
        ? 'Nothing to do. `pkb-sync status` shows any problem that needs your decision.'
        : 'Nothing was changed.',
      [
        ...result.takenIn.map(
          (task) => `${box(task.state, colors)} ${title(task.title)}: ${printable(task.pkbId)} was closed in the PKB`,
        ),
        ...movementLines(result, colors),
      ],
    ),
  warnings: ({ echoes }) => echoFailures(echoes),
};

async function run(context: Context): Promise<SyncResult> {
  // Merged ticks land first, so that the rows they close are not taken in as closed by someone else.
  const landed = await land(context, 'all');
  const titles = await syncTitles(context);
  // Closed rows are taken in before the checkpoint, so that the same run archives their lines.
  const { takenIn, failures } = await takeInClosedRows(context);
  // Settled before their entries are made, so that those can say that the rows were done already.
  const settled = await reconcile(context, await context.files.read('work'), {
    rows: takenIn.map(({ pkbId }) => pkbId),
  });
  const { archived, swept = 0, warnings } = await checkpointWorkTree(context);
  await logUnpushedVanished(context);
  const inWork = await reconcile(context, await context.files.read('work'), {
    all: {},
    doubted: await openRows(context),
  });
  // Where a row has several reports, the last one counts. But a tick with no entry lands, and then gets one: this run closed its row.
  const all = [...groupBy([...landed.echoes, ...settled, ...inWork], ({ pkbId }) => pkbId).values()].flatMap(
    (reports) => reports.find(({ outcome }) => outcome === 'completed') ?? reports.slice(-1),
  );
  // With the PKB away, an old tick that this clone never waited for is not worth reporting.
  const unsettled = new Set(
    context.ledger
      .read()
      .unsettled()
      .map(({ row }) => row),
  );
  const echoes = all
    .filter(({ pkbId, cause }) => cause !== 'unreachable' || unsettled.has(pkbId))
    .filter(({ pkbId, outcome }) => outcome !== 'no-row' || archived.some((task) => task.pkbId === pkbId));
  if (!context.pkb) warnings.push(NO_PKB);
  const causes = all.flatMap(({ cause, detail }) => (cause === 'unreachable' && detail) || []);
  const unsaid = [...new Set([...failures, ...causes])].filter(
    (failure) => !echoes.some(({ detail }) => detail === failure),
  );
  const ok = failures.length + landed.warnings.length === 0 && !all.some(({ outcome }) => outcome === 'failed');
  return {
    ok,
    takenIn,
    retitled: titles.retitled,
    archived,
    swept,
    echoes,
    cancelled: landed.cancelled,
    reverted: landed.reverted,
    warnings: [...warnings, ...landed.warnings, ...titles.warnings, ...unsaid],
  };
}

async function logUnpushedVanished(context: Context): Promise<void> {
  const { head } = context.repo;
  if (!head) return;
  const range = await context.commits.unpushed(head);
  const bases = await readRevisions(context, range.bases);
  const [work, committed] = [await readRecovered(context), await context.files.read('head', true)];
  const links = await vanishedTicks(context, committed, bases, range, head);
  await logVanishedTicks(
    context,
    links.filter(({ row }) => !work.link(row)),
  );
}

/** A row that another branch's tick closed is left alone: its entry is there, and a merge will bring it. */
async function takeInClosedRows(context: Context): Promise<{ takenIn: TakenIn[]; failures: string[] }> {
  const { pkb } = context;
  const failures = new Set<string>();
  if (!pkb) return { takenIn: [], failures: [] };
  const tree = await readRecovered(context);
  const ledger = context.ledger.read();
  const open = tree
    .links(tree.linked.keys())
    .filter((link) => link.inTodo.length === 1 && !isResolved(link.task.state));
  const found = await pkb.inParallel(open, async ({ row: pkbId, task }): Promise<TakenIn[]> => {
    const row = await attempt(() => pkb.get(pkbId));
    if (row instanceof SyncError) failures.add(row.message);
    if (!row || row instanceof SyncError || (closingReceipt(row, ledger) && !tree.tickOf(pkbId))) return [];
    const state = stateOfRow(row);
    // A kept file has no mark for a cancelled row.
    const isUnmarked = state === 'active' || (state === 'superseded' && tree.at(task.file).files.isKept);
    return isUnmarked ? [] : [{ pkbId, title: task.title, state, file: task.file }];
  });
  const takenIn = found.flat();
  for (const some of groupBy(takenIn, ({ state, file }) => state + file).values()) {
    const { state, file } = some[0] as TakenIn;
    const rows = new Set(some.map((each) => each.pkbId));
    await editTodo(context.at(file), (todo) =>
      setState(
        todo,
        todo.tasks.filter((task) => rows.has(task.pkbId ?? '') && !isResolved(task.state)),
        state,
      ),
    );
  }
  return { takenIn, failures: [...failures] };
}
