// Gives a markdown plan's tasks their rows and their lines.
import { mapInParallel } from '../../base/collections.js';
import { policyOf } from '../../config/task-files.js';
import { type Backlog, refuseFaults } from '../../pkb/import/backlog.js';
import type { Row } from '../../pkb/row.js';
import { withPlanLines } from '../../plan/import/plan-lines.js';
import { backlogOfPlan, readPlan, sourceOfPlan } from '../../plan/import/read-plan.js';
import { looksLikeSpecKit } from '../../plan/import/stated-order.js';
import { noFileHere } from '../../store/files.js';
import type { Task, Todo } from '../../todo/parse.js';
import { placerFor } from '../checkpoint/new-lines.js';
import type { Context } from '../context.js';
import { editTodo, readRecovered } from '../files/edit-files.js';
import { defaultParent } from '../rows/new-row.js';
import { checkOrder } from '../rows/order.js';
import { type Bringing, type Brought, bringIn } from './bring-in.js';
import { importedRows } from './earlier-rows.js';
import { orderOfFile } from './order-of-file.js';

export async function bringPlan(
  context: Context,
  { todo, isFile }: { todo: Todo; isFile: boolean },
  options: Pick<Bringing, 'takesClosed' | 'parent' | 'tags'>,
): Promise<{ backlog: Backlog; brought: Brought; lines: number }> {
  if (!policyOf(context.config, context.file)) throw noFileHere();
  const order = await orderOfFile(context, todo, looksLikeSpecKit(todo));
  const [pkb, plan] = [context.requirePkb(), readPlan(todo, order)];
  const { found } = await importedRows(context, [' from plan ']);
  const backlog = backlogOfPlan(plan, order, sourceOfPlan(plan, isFile, found));
  refuseFaults(backlog.faults);
  const parent = options.parent ?? defaultParent(context);
  if (parent) await checkOrder(pkb, { id: 'the plan', parent, dependsOn: [...backlog.rowsNamed] });
  const keyOf = (task: Task): string => plan.tasks.get(task)?.key as string;
  const linked = new Map<string, Row>();
  await mapInParallel(todo.tasks, async (task) => {
    const row = task.pkbId && (await pkb.get(task.pkbId));
    if (row) linked.set(keyOf(task), row);
  });

  const [tree, place] = [await readRecovered(context), await placerFor(context)];
  tree.checkReadable();
  let lines = 0;
  const withLines = (file: Todo, rows: Map<string, Row>): Todo => {
    const ids = new Map(todo.tasks.flatMap((task) => (rows.has(keyOf(task)) ? [[task, rows.get(keyOf(task))]] : [])));
    const here = new Set(file.tasks.map(({ pkbId }) => pkbId));
    // A row that an earlier run made may still lack its line. One that is under way has it on another branch.
    const lacksLine = (row: Row | undefined): boolean =>
      (row?.status === 'queued' || row?.status === 'paused') && !here.has(row.id) && !tree.link(row.id);
    const wanted = new Set(todo.tasks.filter((task) => lacksLine(ids.get(task))));
    lines = wanted.size;
    return withPlanLines(file, { plan, idOf: (task) => ids.get(task)?.id, wanted, parent, place });
  };
  // A trial run, so that no row is made for a line that cannot be written.
  const file = await context.files.readTodo();
  const brought = await bringIn(context, { ...options, backlog, linked, check: (rows) => withLines(file, rows) });
  await editTodo(context, (now) => withLines(now, new Map([...brought.earlier, ...brought.fresh])));
  return { backlog, brought, lines };
}
