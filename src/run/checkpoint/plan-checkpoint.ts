import { groupBy } from '../../base/collections.js';
import { hasOneFile } from '../../config/task-files.js';
import { finishedTasks, type Holding } from '../../plan/checkpoint/archive.js';
import { type CheckpointFacts, type Move, planCheckpoint } from '../../plan/checkpoint/moves.js';
import { mayHoldResolved, type PastTick } from '../../plan/checkpoint/past-ticks.js';
import type { EchoRecord, Ledger } from '../../plan/completion/ledger.js';
import { newReceipt } from '../../plan/completion/receipt.js';
import { nameOf } from '../../plan/drift/finding.js';
import type { Tree } from '../../plan/files/tree.js';
import { subtree, type Task, type Todo } from '../../todo/parse.js';
import { isResolved } from '../../todo/states.js';
import type { Context } from '../context.js';
import { readBranch } from './branch-lines.js';
import { planKeptTicks } from './kept-ticks.js';
import { planMissedTicks } from './missed-ticks.js';
import { recall } from './past.js';

export interface Plan {
  /** The new text of each task file that changes. */
  todos: Map<string, string>;
  moves: Move[];
  ticks: string[];
  warnings: string[];
}

/** Dates and ids for new entries. An id is reused until one of the trees has it, so that a retry makes one entry. */
function checkpointFacts(context: Context, trees: Tree[]): CheckpointFacts {
  const isFree = (id: string): boolean => !trees.some((tree) => tree.mentions(`"${id}"`));
  const aborted = groupBy(
    (context.journals.read('commit')?.moves ?? []).filter(
      ({ entry }) => !trees.some((tree) => tree.hasEntry(entry.meta.id)),
    ),
    ({ key }) => key,
  );
  let ledger: Ledger | undefined;
  const earlierEcho = (row: string): EchoRecord | undefined => {
    ledger ??= context.ledger.read();
    const record = ledger.unarchived(row);
    return record && isFree(record.receipt) ? record : undefined;
  };
  return {
    date: context.today,
    now: context.now(),
    author: context.author,
    devlog: context.devlog,
    namesFile: !hasOneFile(context.config),
    earlierReceipt: (row) => earlierEcho(row)?.receipt,
    wasClosed: (row) => earlierEcho(row)?.outcome === 'already-done',
    idFor: ({ key }) => aborted.get(key)?.shift()?.entry.meta.id ?? newReceipt(),
  };
}

/** Two branches that take out neighbouring lines conflict on a host, so each takes out only those that it owns. */
async function leftToOthers(context: Context, todo: Todo, past: Map<Task, PastTick>): Promise<Holding> {
  if (!todo.tasks.some(({ state }) => isResolved(state)) || !(await context.trunk.defers())) return {};
  const { commits, linesOf } = await readBranch(context);
  const lines = linesOf(todo);
  const taken = lines.toTakeOut();
  const isTickedOnTrunk = (task: Task): boolean => past.has(task) && !commits.has(past.get(task)?.commit ?? '');
  return {
    keeps: (task) => !taken.has(task) && lines.stays(task),
    // A tick that landed with no entry, as from a web editor, gets it from the one branch that takes its line out.
    waits: (task) => !taken.has(task) && lines.hasLanded(task) && subtree(task).some(isTickedOnTrunk),
  };
}

/** The checkpoint of the files that the index changes, or of all in the work tree. */
export async function planAll(
  context: Context,
  { head, index, work }: { head: Tree; index?: Tree; work: Tree },
  sweeps = false,
): Promise<Plan> {
  const trees = index ? [index, work] : [work];
  const tree = index ?? work;
  const facts = checkpointFacts(context, trees);
  const plan: Plan = { todos: new Map(), moves: [], ticks: [], warnings: [] };
  const isMany = !hasOneFile(context.config);
  for (const name of index && isMany ? tree.changedSince(head) : tree.names) {
    const fault = tree.faultOf(name);
    if (fault) plan.warnings.push(`${fault.message} Until then none of its tasks is archived.`);
    const view = tree.at(name);
    if (fault || view.files.isKept || (isMany && !mayHoldResolved(view.files.todo))) continue;
    const { todo } = view;
    if (!tree.isLogged(name)) {
      if (finishedTasks(todo).length > 0)
        plan.warnings.push(
          `Git does not track ${name}, so its resolved tasks stay there and out of the devlog. They are archived once you add it to git.`,
        );
      continue;
    }
    const isLinkedTwice = ({ pkbId, children }: Task): boolean =>
      (pkbId !== null && (tree.link(pkbId)?.inTodo.length ?? 0) > 1) || children.some(isLinkedTwice);
    const { inDoubt, ...past } = await recall(context, todo, head.at(name), trees);
    for (const { pkbId, title } of inDoubt)
      plan.warnings.push(
        `${nameOf(pkbId, title)} stays in ${name}: it is in the devlog already, and the PKB cannot say now whether it was reopened. Run \`pkb-sync sync\` once the PKB is back.`,
      );
    const { keeps, waits } = sweeps ? {} : await leftToOthers(context, todo, past.past);
    const own = planCheckpoint(todo, {
      ...facts,
      work: work.at(name).files.todo === todo.text ? undefined : work.at(name).todo,
      keeps,
      waits: (task) =>
        waits?.(task) || (isMany && isLinkedTwice(task)) || subtree(task).some((each) => inDoubt.has(each)),
      ...past,
    });
    if (own.todo !== todo.text) plan.todos.set(name, own.todo);
    plan.moves.push(...own.moves.map((move) => (isMany ? { ...move, file: name } : move)));
    plan.ticks.push(...own.ticks);
    plan.warnings.push(...own.warnings);
  }
  const kept = await planKeptTicks(context, index ? 'index' : 'work', head, trees, facts);
  // That reads history, which a commit has no time for.
  const all = [plan, ...(index ? [] : [await planMissedTicks(context, head, work, facts)]), kept];
  return { ...plan, moves: all.flatMap(({ moves }) => moves), ticks: all.flatMap(({ ticks }) => ticks) };
}
