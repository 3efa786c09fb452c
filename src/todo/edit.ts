import { withoutEol } from '../base/text.js';
import { withLink, withoutLink, withSuccessor } from './link.js';
import { readTodo, type Task, type Todo } from './parse.js';
import { type KnownState, TASK_STATUSES } from './states.js';

const UP_TO_TITLE = /^([^[]*)(\[[^\]]+\])(\s*)([\s\S]*)$/;

interface LineParts {
  box: string;
  text: string;
}

/** Rewrites the box or the text of the given tasks. No other byte changes. */
function editTasks(todo: Todo, tasks: Task[], edit: (parts: LineParts, task: Task) => Partial<LineParts>): Todo {
  if (tasks.length === 0) return todo;
  const lines = [...todo.lines];
  for (const task of tasks) {
    const span = lines.slice(task.textLine, task.textLine + task.textLines).join('');
    const body = withoutEol(span);
    const [, lead, box = '', gap, text = ''] = UP_TO_TITLE.exec(body) as RegExpExecArray;
    const edited = { box, text, ...edit({ box, text }, task) };
    lines.fill('', task.textLine, task.textLine + task.textLines);
    lines[task.textLine] = lead + edited.box + gap + edited.text + span.slice(body.length);
  }
  return readTodo(todo.bom + lines.join(''), todo.name);
}

export function setState(todo: Todo, tasks: Task[], state: KnownState, by?: string): Todo {
  const keepsSuccessor = state === 'superseded' || state === 'absorbed';
  return editTasks(todo, tasks, ({ box, text }, task) => ({
    box: task.state === state ? box : TASK_STATUSES[state],
    text: keepsSuccessor && by === undefined ? text : withSuccessor(text, by ?? null),
  }));
}

export function linkTask(todo: Todo, task: Task, id: string): Todo {
  return editTasks(todo, [task], ({ text }) => ({ text: withLink(text, id) }));
}

export function unlinkTasks(todo: Todo, tasks: Task[]): Todo {
  return editTasks(todo, tasks, ({ text }, task) => ({ text: withoutLink(text, task.pkbId ?? '') }));
}
