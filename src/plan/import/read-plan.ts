// A markdown plan's tasks, as a backlog.
import { groupBy } from '../../base/collections.js';
import { digest } from '../../base/ids.js';
import { Backlog } from '../../pkb/import/backlog.js';
import type { Origin } from '../../pkb/import/origin.js';
import { isClosed, type Row } from '../../pkb/row.js';
import { checksOf } from '../../todo/checks.js';
import { readTaskText } from '../../todo/link.js';
import { ownNotes } from '../../todo/notes.js';
import { withoutOrderNotes } from '../../todo/order-note.js';
import { lineOwners, type Task, type Todo } from '../../todo/parse.js';
import type { TaskState } from '../../todo/states.js';
import { wordingOf } from '../../todo/wording.js';
import { tagsIn } from '../claims/steering.js';
import { isOrderLine, looksLikeSpecKit, type StatedOrder } from './stated-order.js';

export interface PlanTask {
  /** Stays the same when the plan around it changes. */
  key: string;
  title: string;
  description: string;
  checks: string[];
}

export interface Plan {
  todo: Todo;
  tasks: Map<Task, PlanTask>;
  faults: string[];
}

const STATUSES: Record<TaskState, string> = {
  active: 'queued',
  unknown: 'queued',
  deferred: 'paused',
  done: 'done',
  superseded: 'cancelled',
  absorbed: 'cancelled',
};

/** Of an earlier plan's tasks: how many show that it is the same under the same name, and what part under another. */
const ENOUGH_SHARED = 4;
const NEARLY_ALL = 0.8;

export function readPlan(todo: Todo, { wordy }: StatedOrder): Plan {
  const plan: Plan = { todo, tasks: new Map(), faults: [...todo.warnings] };
  const twins = new Map<string, number>();
  for (const task of todo.tasks) {
    const fault = (line: number, text: string): void => void plan.faults.push(`${todo.name}:${line + 1} ${text}.`);
    if (task.state === 'unknown') fault(task.start, 'has a mark that is none of [ ], [x], [-], [~] and [>]');
    const checks = checksOf(todo, task);
    for (const check of checks) if ('fault' in check) fault(check.line, `has a verify: note that ${check.fault}`);
    const { title, rest } = splitTitle(todo, task);
    const checkLines = new Set(checks.flatMap(({ line, lines }) => todo.lines.slice(line, line + lines)).map(bare));
    const notes = ownNotes(todo, task).filter((line) => !checkLines.has(bare(line)) && !isOrderLine(line));
    const name = [task.parent && plan.tasks.get(task.parent)?.key, wordingOf(title, '').toLowerCase()].join('\n');
    twins.set(name, (twins.get(name) ?? 0) + 1);
    plan.tasks.set(task, {
      key: digest(`${name}\n${twins.get(name)}`).slice(0, 12),
      title,
      description: [rest, notes.join('\n').trim(), ...new Set(wordy.get(task))].filter(Boolean).join('\n\n'),
      checks: checks.flatMap((check) => ('command' in check ? check.command : [])),
    });
  }
  return plan;
}

const bare = (line: string): string => line.replace(/^[\s>]+/, '').trimEnd();

/** Markdown makes one paragraph of a title and the lines right below it. One that starts a sentence ends the title. */
function splitTitle(todo: Todo, task: Task): { title: string; rest: string } {
  const lines = todo.lines.slice(task.textLine, task.textLine + task.textLines).map(bare);
  const start = lines.findIndex((line, at) => at > 0 && /^[*_]*[\p{Lu}\p{Lo}]/u.test(line));
  const below = start < 0 ? [] : lines.slice(start);
  const tail = readTaskText(below.join('\n')).title;
  const [whole, end] = [withoutOrderNotes(task.title), withoutOrderNotes(tail)];
  if (end === '' || !whole.endsWith(` ${end}`)) return { title: whole, rest: '' };
  return { title: whole.slice(0, -end.length - 1), rest: below.join('\n') };
}

/**
 * The source in the plan's `Origin`. A plan has no id, another may have a task such as "Write tests" too, and one
 * file may hold a new plan each week. So it is one that came earlier only if it still has enough of that one's tasks.
 */
export function sourceOfPlan({ todo, tasks }: Plan, isFile: boolean, earlier: (Origin & { row: Row })[]): string {
  const heading = /^#+ .*/m.exec(todo.text)?.[0] ?? '';
  const place = `plan ${digest(`${todo.name}\n${heading}`).slice(0, 6)}-`;
  const keys = new Set([...tasks.values()].map(({ key }) => key));
  const alike = [...groupBy(earlier, ({ source }) => source)].flatMap(([source, rows]) => {
    const shared = rows.filter(({ id }) => keys.has(id));
    const isInHand = isFile && shared.some(({ row }) => !isClosed(row));
    const isSame = source.startsWith(place)
      ? isInHand || shared.length * 2 > rows.length || shared.length >= ENOUGH_SHARED
      : shared.length > 1 && shared.length >= rows.length * NEARLY_ALL;
    return isSame ? { source, count: shared.length } : [];
  });
  return alike.sort((a, b) => b.count - a.count)[0]?.source ?? place + digest([...keys].join()).slice(0, 6);
}

/** An open row would hold its parent up, and an optional task must not. */
function rowAbove({ parent, isOptional }: Task): Task | null {
  return parent && isOptional ? rowAbove(parent) : parent;
}

export function backlogOfPlan({ todo, tasks, faults }: Plan, order: StatedOrder, source: string): Backlog {
  const backlog = new Backlog(source, todo.name);
  const keyOf = (task: Task): string => tasks.get(task)?.key as string;
  for (const message of faults) backlog.faults.push(message);
  // spec-kit's notes often name a phase, which its own order covers.
  const allowsProse = looksLikeSpecKit(todo);
  for (const { message, isProse } of order.faults)
    if (isProse && allowsProse)
      backlog.warnings.push(`${message} That makes no dependency, and is in its description.`);
    else backlog.faults.push(message);
  for (const [task, { key, title, description }] of tasks) {
    const parent = rowAbove(task);
    backlog.add({
      id: key,
      place: `${todo.name}:${task.start + 1}`,
      title,
      status: STATUSES[task.state],
      parent: parent ? keyOf(parent) : undefined,
      dependsOn: [...(order.needs.get(task) ?? []).map(keyOf), ...(order.rows.get(task) ?? [])],
      tags: tagsIn(task.title),
      description,
    });
  }
  for (const id of [...order.rows.values()].flat()) backlog.rowsNamed.add(id);
  const owners = lineOwners(todo);
  const loose = todo.lines.filter((line, at) => !owners[at] && line.trim() !== '');
  backlog.leaveOut('lines outside any task, such as headings', loose.length);
  return backlog;
}
