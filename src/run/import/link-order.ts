// The dependencies that `link` gives rows, from what their files state.
import { attempt, SyncError } from '../../base/errors.js';
import { specPatternFor } from '../../config/task-files.js';
import { refuseFaults } from '../../pkb/import/backlog.js';
import { isClosed } from '../../pkb/row.js';
import type { Tree } from '../../plan/files/tree.js';
import { looksLikeSpecKit } from '../../plan/import/stated-order.js';
import { inCreationOrder } from '../../plan/import/ties.js';
import { withoutOrderNotes } from '../../todo/order-note.js';
import type { Task } from '../../todo/parse.js';
import { isResolved } from '../../todo/states.js';
import type { Context } from '../context.js';
import { checkOrder } from '../rows/order.js';
import { orderOfFile } from './order-of-file.js';

type IdOf = (task: Task) => string | undefined;

export class LinkOrder {
  readonly warnings: string[] = [];
  /** Only the ties with a task that is being linked at one end. The others were settled, or edited, before. */
  private readonly needs = new Map<Task, (Task | string)[]>();
  private readonly wordy = new Map<Task, string[]>();

  /** Refuses a note of a wanted task that names nothing or makes a cycle, unless it reads as prose. */
  static async of(context: Context, tree: Tree, tasks: Task[]): Promise<LinkOrder> {
    const [result, wanted, faults] = [new LinkOrder(), new Set(tasks), [] as string[]];
    const archived = (): Task[] => tree.history.tasks().map(({ task }) => task);
    for (const file of new Set(tasks.map((task) => task.file))) {
      const { todo } = tree.at(file);
      const isSpecKit = specPatternFor(file)?.tool === 'spec-kit' || (todo.isKept === true && looksLikeSpecKit(todo));
      const order = await orderOfFile(context, todo, isSpecKit, archived);
      for (const { message, isProse } of order.faults.filter(({ task }) => wanted.has(task)))
        if (isProse) result.warnings.push(`${message} That makes no dependency, and stays in the title.`);
        else faults.push(message);
      for (const [task, notes] of order.wordy) result.wordy.set(task, notes);
      for (const task of todo.tasks) {
        const needs = (order.needs.get(task) ?? []).filter((need) => wanted.has(task) || wanted.has(need));
        result.needs.set(task, [...needs, ...((wanted.has(task) && order.rows.get(task)) || [])]);
        const rowless = needs.find((need) => !need.pkbId && !wanted.has(need) && !isResolved(need.state));
        if (rowless)
          result.warnings.push(
            `${file}:${task.start + 1} comes after line ${rowless.start + 1}, and will wait for that task once it is linked too.`,
          );
      }
    }
    refuseFaults(faults);
    return result;
  }

  /** So that a row is made after those that it names. */
  sorted(tasks: Task[]): Task[] {
    const needsOf = (task: Task): Task[] => this.needs.get(task)?.filter((need) => typeof need !== 'string') ?? [];
    return inCreationOrder(tasks, ({ parent }) => parent ?? undefined, needsOf);
  }

  titleOf(task: Task): string {
    return withoutOrderNotes(task.title, this.wordy.get(task)) || task.title;
  }

  dependenciesOf(task: Task, idOf: IdOf): string[] {
    const ids = this.needs.get(task)?.flatMap((need) => (typeof need === 'string' ? need : (idOf(need) ?? [])));
    return [...new Set(ids)];
  }

  /** For the rows that are older than one that they wait for. `has` gives what a new row was made with. */
  async complete(context: Context, idOf: IdOf, has: (task: Task) => string[]): Promise<void> {
    const pkb = context.requirePkb();
    const lacking = [...this.needs.keys()].flatMap((task) => {
      const [id, missing] = [idOf(task), this.dependenciesOf(task, idOf).filter((need) => !has(task).includes(need))];
      return id && missing.length > 0 && !isResolved(task.state) ? { id, missing } : [];
    });
    if (lacking.length === 0) return;
    const add = ({ id, missing }: (typeof lacking)[number]): Promise<void> =>
      pkb.withRow(id, async (row) => {
        if (isClosed(row)) return;
        await checkOrder(pkb, { id, parent: row.parent, dependsOn: missing });
        await pkb.patch(row, { dependsOn: [...new Set([...row.dependsOn, ...missing])] });
      });
    const warnings = await pkb.transaction(async () => {
      const failures: string[] = [];
      for (const each of lacking) {
        const failure = await attempt(() => add(each));
        if (!(failure instanceof SyncError)) continue;
        if (failure.kind === 'unreachable') throw failure;
        failures.push(`${each.id} does not wait for ${each.missing.join(', ')}. ${failure.message}`);
      }
      return failures;
    });
    this.warnings.push(...warnings);
  }
}
