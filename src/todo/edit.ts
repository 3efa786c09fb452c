import { SyncError } from '../base/errors.js';
import { withoutEol } from '../base/text.js';
import { outlineOf } from './identity.js';
import { cleanLine, expandTabs } from './lines.js';
import {
  asPlainText,
  leadingLink,
  readTaskText,
  withComment,
  withLink,
  withLinkChanged,
  withoutLink,
  withSuccessor,
} from './link.js';
import { orderNotesIn } from './order-note.js';
import { readTodo, type Task, type Todo } from './parse.js';
import { rewrite, type Source } from './rewrite.js';
import { type KnownState, TASK_STATUSES } from './states.js';
import { plainLinesBelow, splitFirstLine, splitWording, withoutLines, wordingOf } from './wording.js';

/** What stands before the mark, the mark with any escape, and what stands between it and the title. */
const UP_TO_TITLE = /^([^[]*\[)([^\]]+?)(\\?\](?:\\?[*_])?\s*)([\s\S]*)$/;

interface LineParts {
  mark: string;
  text: string;
}

/** Rewrites the mark or the text of the given tasks. No other byte changes. */
function editTasks(todo: Todo, tasks: Task[], edit: (parts: LineParts, task: Task) => Partial<LineParts>): Todo {
  if (tasks.length === 0) return todo;
  const lines = [...todo.lines];
  for (const task of tasks) {
    const span = lines.slice(task.textLine, task.textLine + task.textLines).join('');
    const body = withoutEol(span);
    const [, lead, mark = '', gap, text = ''] = UP_TO_TITLE.exec(body) as RegExpExecArray;
    const edited = { mark, text, ...edit({ mark, text }, task) };
    lines.fill('', task.textLine, task.textLine + task.textLines);
    lines[task.textLine] = lead + edited.mark + gap + edited.text + span.slice(body.length);
  }
  return readTodo(todo.bom + lines.join(''), todo.name, { isKept: todo.isKept ?? false });
}

export function setState(todo: Todo, tasks: Task[], state: KnownState, by?: string): Todo {
  if (todo.isKept && tasks.length > 0 && state !== 'done' && state !== 'active')
    throw new SyncError(
      'usage',
      `${todo.name} is under "keep", where no mark means ${state}.`,
      'To give it up in the PKB, run `pkb-sync cancel <task> --reason <text>`.',
    );
  const newMark =
    todo.isKept && state === 'done' && todo.text.includes('- [X] ') ? 'X' : TASK_STATUSES[state].charAt(1);
  const keepsSuccessor = state === 'superseded' || state === 'absorbed';
  return editTasks(todo, tasks, ({ mark, text }, task) => ({
    mark: task.state === state ? mark : newMark,
    text: keepsSuccessor && by === undefined ? text : withSuccessor(text, by ?? null),
  }));
}

export function linkTasks(todo: Todo, ids: Map<Task, string>): Todo {
  return editTasks(todo, [...ids.keys()], ({ text }, task) => {
    const id = ids.get(task) as string;
    return { text: todo.isKept ? withComment(text, 'pkb', id) : withLink(text, id) };
  });
}

export function unlinkTasks(todo: Todo, tasks: Task[]): Todo {
  return editTasks(todo, tasks, ({ text }, task) => ({ text: withoutLink(text, task.pkbId ?? '') }));
}

/** Changes the words of a task's first line. Its link, tags, comments and block id stay, and so do the lines below. */
export function retitleTask(todo: Todo, task: Task, whole: string): Todo {
  const row = task.pkbId ?? '';
  if (task.title === whole || wordingOf(task.title, row) === whole) return todo;
  const below = plainLinesBelow(todo, task);
  const title = withoutLines(whole, below);
  if (withoutLines(splitWording(task.title, row).words, below) === title) return todo;
  return editTasks(todo, [task], ({ text }) => {
    const [first, rest] = splitFirstLine(text, row);
    // A link may have the first line to itself.
    const lead = first !== '' && leadingLink(first) === first ? `${first} ` : leadingLink(first);
    const kept = splitWording(first.slice(lead.length), row).trimmings.filter(
      (each) => !` ${title} `.includes(` ${each} `) && !(orderNotesIn(each)[0] && orderNotesIn(title)[0]),
    );
    const words = (/[^\w\s]\s*$/.test(lead) ? lead : lead && `${lead.trimEnd()} — `) + asPlainText(title);
    const line = [words, ...kept].join(' ') + rest.replace(/^(?=\S)/, ' ');
    // A title may hold words that read as a link.
    if (readTaskText(line).pkbId === task.pkbId) return { text: line };
    const plain = withoutLink(line, readTaskText(line).pkbId ?? '');
    return { text: task.pkbId === null || readTaskText(plain).pkbId === row ? plain : withLink(plain, row) };
  });
}

const GOAL_NOTE = /^([\s>]*[-*+]\s+Goal: )[^\r\n]*/;

export function withGoal(todo: Todo, task: Task, goal: string): Todo {
  if (todo.isKept) return todo;
  const end = task.children[0]?.start ?? task.end;
  const at = todo.lines.findIndex((line, index) => index > task.textLine && index < end && GOAL_NOTE.test(line));
  if (at < 0) return withNote(todo, task, `Goal: ${goal}`);
  const line = (todo.lines[at] as string).replace(GOAL_NOTE, (_, lead) => lead + asPlainText(goal));
  return readTodo(todo.bom + todo.lines.with(at, line).join(''), todo.name);
}

/** As the first line below the title. Where that would change how the file reads, it stays as it is. */
export function withNote(todo: Todo, task: Task, note: string): Todo {
  return withRawNote(todo, task, asPlainText(note));
}

/** The same, for a note that is markdown already. */
export function withRawNote(todo: Todo, task: Task, note: string): Todo {
  const kept: Source[] = todo.lines.map((_, index) => index);
  const lead = cleanLine(todo.lines[task.textLine] as string).split(/\\?\[/, 1)[0] as string;
  const line = `${expandTabs(lead).replace(/[^\s>]/g, ' ')}- ${note}`;
  const result = rewrite(todo, kept.toSpliced(task.textLine + task.textLines, 0, line));
  return result.misread < 0 && outlineOf(result.todo.tasks) === outlineOf(todo.tasks) ? result.todo : todo;
}

/** Gives links, and successors, other ids. */
export function relinkTasks(todo: Todo, ids: Map<string, string>): Todo {
  const affected = todo.tasks.filter(({ pkbId, by }) => ids.has(pkbId ?? '') || ids.has(by ?? ''));
  return editTasks(todo, affected, ({ text }, { pkbId, by }) => {
    const [row, successor] = [ids.get(pkbId ?? ''), ids.get(by ?? '')];
    const linked = row ? withLinkChanged(text, pkbId as string, row) : text;
    return { text: successor ? withSuccessor(linked, successor) : linked };
  });
}
