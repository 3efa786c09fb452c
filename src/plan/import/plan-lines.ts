// The lines that a plan's tasks get in a task file.
import { checkNote } from '../../todo/checks.js';
import { insertItem, newItem, type Placer } from '../../todo/insert.js';
import type { Task, Todo } from '../../todo/parse.js';
import { linkedTask } from '../../todo/select.js';
import type { Plan, PlanTask } from './read-plan.js';

export interface PlanLines {
  plan: Plan;
  /** Its row, if it has one. */
  idOf(task: Task): string | undefined;
  /** The tasks that get a line. */
  wanted: Set<Task>;
  /** The row that the whole plan goes under. */
  parent: string | undefined;
  place: Placer;
}

export function withPlanLines(todo: Todo, { plan, idOf, wanted, parent, place }: PlanLines): Todo {
  const gap = place(todo).spaced ? '\n' : '';
  const itemOf = (task: Task): string => {
    const { title, checks } = plan.tasks.get(task) as PlanTask;
    const box = `[${task.state === 'deferred' ? '-' : ' '}]${task.isOptional ? '*' : ''}`;
    const below = [
      ...checks.map((command) => `- ${checkNote(command)}\n`),
      ...task.children.filter((child) => wanted.has(child)).map((child) => gap + itemOf(child)),
    ];
    return newItem(idOf(task) as string, title).replace('[ ]', box) + below.join('').replace(/^(?=.)/gm, '  ');
  };
  const tops = new Map<string | undefined, Task[]>();
  for (const task of wanted) {
    if (task.parent && wanted.has(task.parent)) continue;
    const above = task.parent ? idOf(task.parent) : parent;
    if (!tops.get(above)?.push(task)) tops.set(above, [task]);
  }
  // Each insertion reads the file again, so siblings go in at once.
  return [...tops].reduce(
    (file, [above, tasks]) => insertItem(file, tasks.map(itemOf).join(gap), place(file, linkedTask(file, above))),
    todo,
  );
}
