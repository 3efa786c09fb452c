import { SyncError } from '../base/errors.js';
import { checkLines, checkSize, oneLine, splitBom, splitLines } from '../base/text.js';
import { type Item, scanBlocks } from './blocks.js';
import { type Box, readBox } from './box.js';
import { checkDepth, refuseDepth } from './depth.js';
import { keyOf } from './key.js';
import { cleanLines, frontMatterLength } from './lines.js';
import { readTaskText, type TaskText } from './link.js';
import { endWithComments, findComments, withoutComments } from './obsidian.js';
import { stateOfMark, type TaskState } from './states.js';
import { type Span, unreadWarnings } from './unread.js';

/** Lines count from 0, and `end` is exclusive: it follows the item's last line that is not blank. */
export interface Task extends TaskText, Pick<Item, 'start' | 'end' | 'markerOffset' | 'textLine' | 'heading'> {
  /** How many lines hold the title. */
  textLines: number;
  state: TaskState;
  depth: number;
  /** The name of its file. */
  file: string;
  /** Starred, as Kiro does. It holds up no parent. */
  isOptional: boolean;
  /** What finds this task in another version of the file. */
  key: string;
  parent: Task | null;
  children: Task[];
}

export interface Todo {
  name: string;
  text: string;
  bom: string;
  /** Each with its line end. */
  lines: string[];
  tasks: Task[];
  warnings: string[];
  /** Another tool's file, in which only `[x]` resolves a task. */
  isKept?: boolean;
}

// Not the `m` flag, under which U+2028 and U+2029 end a line too.
export const CONFLICT_MARKER = /(?<![^\r\n])(?:<{7,}|>{7,}(?= [^\s>]))(?![^ \r\n])/;

/** Each task costs memory, and a linked one far more once its row is judged. */
const MAX_TASKS = 50_000;

function refuseTasks(name: string): never {
  throw new SyncError(
    'unreadable',
    `${name} has more than the limit of 50,000 tasks.`,
    'Move part of it to another file.',
  );
}

function conflictError(name: string, line: number): SyncError {
  return new SyncError('unreadable', `${name}:${line} has a conflict marker.`, 'Finish merging the file.');
}

export function readTodo(text: string, name: string, { allowConflicts = false, isKept = false } = {}): Todo {
  checkSize(Buffer.byteLength(text), name);
  checkLines(text, name);
  const [bom, body] = splitBom(text);
  const lines = splitLines(body);
  const clean = cleanLines(body, lines);
  clean.fill('', 0, frontMatterLength(clean));
  const tooDeep = (line: number): never => refuseDepth(name, line);
  const comments = body.includes('%%') ? findComments(clean, tooDeep) : [];
  const shown = withoutComments(clean, comments);
  const endOf = endWithComments(clean, comments);
  checkDepth(shown, name, (item) => boxOf(item) !== null);

  const tasks: Task[] = [];
  const warnings: string[] = [];
  const spans: Span[] = [];
  const open: { item: Item; task: Task }[] = [];
  scanBlocks(shown, {
    tooDeep,
    enterItem(item) {
      const task = taskOf(item, open.at(-1)?.task ?? null, name);
      if (!task) return;
      if (isKept && task.state !== 'done') task.state = 'active';
      task.parent?.children.push(task);
      if (tasks.push(task) > MAX_TASKS) refuseTasks(name);
      open.push({ item, task });
    },
    leaveItem(item) {
      const innermost = open.at(-1);
      if (innermost?.item !== item) return;
      innermost.task.end = endOf(item);
      open.pop();
    },
    verbatim(kind, start, end, closed) {
      if (!closed)
        warnings.push(`${name}:${start + 1} opens a ${kind} that is never closed, so no task in it is read.`);
      spans.push({ kind, start, end, closed });
    },
  });
  warnings.push(...unreadWarnings(shown, name, tasks, spans));

  if (!allowConflicts) {
    for (const { kind, start, end, closed } of spans) if (kind === 'fence' && closed) clean.fill('', start, end);
    const marker = clean.findIndex((line) => (line[0] === '<' || line[0] === '>') && CONFLICT_MARKER.test(line));
    if (marker >= 0) throw conflictError(name, marker + 1);
  }
  return { name, text, bom, lines, tasks, warnings, ...(isKept && { isKept }) };
}

function boxOf(item: Item): Box | null {
  return readBox(item.text.join('\n'));
}

type Reading = Pick<Task, keyof TaskText | 'state' | 'key' | 'isOptional'>;

/** A run reads several versions of a file, and they share most items. */
const readings = new Map<string, Reading>();
const MOST_READINGS = 5000;

function readItem(item: Item): Reading | null {
  const box = boxOf(item);
  if (!box) return null;
  const { title, pkbId, by } = readTaskText(box.text);
  const words = item.text.length > 1 ? readTaskText(box.text.split('\n', 1)[0] as string).title : title;
  return { title, pkbId, by, state: stateOfMark(box.mark), key: keyOf(pkbId, words), isOptional: box.isOptional };
}

function taskOf(item: Item, parent: Task | null, file: string): Task | null {
  const text = item.text.length === 1 ? (item.text[0] as string) : item.text.join('\n');
  const known = readings.get(text);
  const reading = known ?? readItem(item);
  if (!reading) return null;
  if (!known && readings.size < MOST_READINGS) readings.set(text, reading);
  return {
    title: reading.title,
    pkbId: reading.pkbId,
    by: reading.by,
    state: reading.state,
    key: reading.key,
    start: item.start,
    end: item.end,
    markerOffset: item.markerOffset,
    textLine: item.textLine,
    textLines: item.text.length,
    heading: item.heading === null ? null : oneLine(item.heading),
    depth: parent ? parent.depth + 1 : 0,
    file,
    isOptional: reading.isOptional,
    parent,
    children: [],
  };
}

/** The task and every task below it, in file order. */
export function subtree(task: Task): Task[] {
  return [task, ...task.children.flatMap(subtree)];
}

/** For each line, the innermost task that it belongs to. */
export function lineOwners(todo: Todo): (Task | undefined)[] {
  const owners = new Array<Task | undefined>(todo.lines.length).fill(undefined);
  for (const task of todo.tasks) owners.fill(task, task.start, task.end);
  return owners;
}
