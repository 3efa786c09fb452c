// A task's checks: its notes that start with `verify:`.
import { codeSpan, firstCodeSpan } from '../base/code-span.js';
import { SyncError } from '../base/errors.js';
import { scanBlocks } from './blocks.js';
import { refuseDepth } from './depth.js';
import { withRawNote } from './edit.js';
import { itemText } from './item-text.js';
import { LIST_MARKER } from './lines.js';
import { readTodo, type Task, type Todo } from './parse.js';

/** `line` counts from 0 in the task's file. A note that cannot be run has a `fault`, as the end of a sentence. */
export type Check = { line: number; lines: number } & ({ command: string } | { fault: string });

const LABEL = new RegExp(`^\\s*(${LIST_MARKER}\\s+)?[*_]{0,2}verify[*_]{0,2}:`, 'i');
const ITEM = new RegExp(`^\\s*${LIST_MARKER}\\s`);

/** Far cheaper than parsing. */
export function mayHoldCheck(text: string): boolean {
  return /verify[*_]{0,2}:/i.test(text);
}

export function checksOf(todo: Todo, task: Task): Check[] {
  if (!todo.lines.slice(task.start + 1, task.end).some(mayHoldCheck)) return [];
  const lines = itemText(todo, task).split('\n');
  const own = lines.slice();
  const skip = (start: number, end: number): void => void own.fill('', start, end);
  scanBlocks(lines, {
    enterItem() {},
    leaveItem() {},
    verbatim: (_, start, end) => skip(start, end),
    tooDeep: (line) => refuseDepth(todo.name, task.start + line),
  });
  for (const child of task.children) skip(child.start - task.start, child.end - task.start);
  return own.flatMap((text, at): Check | [] => {
    const label = at > task.textLine - task.start ? LABEL.exec(text) : null;
    if (!label) return [];
    const line = task.start + at;
    // A formatter may wrap a title or a goal at any word, and strangers write those.
    if (!label[1] && own[at - 1]?.trim())
      return { line, lines: 1, fault: 'goes on from the line above, so it is not run. Start it with "- "' };
    const end = own.findIndex((each, index) => index > at && (each.trim() === '' || ITEM.test(each)));
    const paragraph = own.slice(at, end).map((each) => each.trim());
    const command = firstCodeSpan(paragraph.join(' '))?.code;
    const place = { line, lines: paragraph.length };
    return command ? { ...place, command } : { ...place, fault: 'has no command to run. Put one in backticks' };
  });
}

export function checkNote(command: string): string {
  return `verify: ${codeSpan(command)}`;
}

/** Makes this the task's only check. */
export function withCheck(todo: Todo, task: Task, command: string): Todo {
  const old = checksOf(todo, task);
  if (old.length === 1 && old.every((check) => 'command' in check && check.command === command)) return todo;
  const isOld = (at: number): boolean => old.some(({ line, lines }) => at >= line && at < line + lines);
  const text = todo.bom + todo.lines.filter((_, at) => !isOld(at)).join('');
  const bare = readTodo(text, todo.name, { isKept: todo.isKept ?? false });
  const same = bare.tasks[todo.tasks.indexOf(task)] as Task;
  const result = withRawNote(bare, same, checkNote(command));
  if (result !== bare && bare.tasks.length === todo.tasks.length) return result;
  throw new SyncError(
    'refused',
    `A check cannot be written below ${todo.name}:${task.start + 1} without changing how the file reads.`,
    `Add the note by hand: - ${checkNote(command)}`,
  );
}
