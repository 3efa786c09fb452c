import { lineAt } from '../../base/text.js';
import type { Config } from '../../config/config.js';
import { itemOf } from '../../devlog/entry.js';
import type { ArchivedTask } from '../../devlog/history.js';
import { type Check, checksOf, mayHoldCheck } from '../../todo/checks.js';
import { keyOf } from '../../todo/key.js';
import type { Task } from '../../todo/parse.js';
import { isResolved } from '../../todo/states.js';
import { isBroughtBack } from '../checkpoint/brought-back.js';
import { archivedLink, type Link } from '../files/link.js';
import type { Tree } from '../files/tree.js';
import type { NeededCheck } from './proof.js';

/** A task whose checks matter. It may have no row, and a row may have no task. */
export interface Work {
  row: string | null;
  task: Task | null;
  archived: ArchivedTask | null;
  receipts: string[];
  /** Its line is in a task file. */
  isListed: boolean;
  /** The commit that deleted its line, where it has no entry either. */
  deletedIn?: string | undefined;
}

export function workOfRow(row: string, link: Link | null): Work {
  const { task = null, archived = null, receipts = [], inTodo = [] } = link ?? {};
  return { row, task, archived, receipts, isListed: inTodo.length > 0, deletedIn: link?.vanished?.commit };
}

export function workOfEntry(archived: ArchivedTask): Work {
  const { task, entry } = archived;
  if (task.pkbId !== null) return workOfRow(task.pkbId, archivedLink(task.pkbId, archived));
  return { row: null, task, archived, receipts: [entry.meta.id], isListed: false };
}

export function workOfLine(tree: Tree, task: Task): Work {
  if (task.pkbId !== null) return workOfRow(task.pkbId, tree.link(task.pkbId));
  return { row: null, task, archived: null, receipts: [], isListed: true };
}

export const keyOfWork = ({ row, task }: Work): string => (row === null ? (task?.key ?? '') : keyOf(row, ''));

/** The ticks of a tree that none of its bases has. */
export function ticksSince(tree: Tree, bases: Tree[]): Work[] {
  const entries = tree.history.addedSince(bases.map(({ history }) => history));
  const logged = tree.history.tasks(entries).filter(({ task }) => task.state === 'done');
  const keys = new Set([...logged.map(({ task }) => task), ...bases.flatMap(({ tasks }) => tasks)].map(doneKey));
  const bare = tree.tasks.filter(
    (task) => task.state === 'done' && !keys.has(task.key) && !isBroughtBack(task, tree, bases),
  );
  return [...logged.map(workOfEntry), ...bare.map((task) => workOfLine(tree, task))];
}

const doneKey = ({ state, key }: Task): string => (state === 'done' ? key : '');

/** The checks in the task's own notes. */
export function ownChecks(tree: Tree, { task, archived, isListed }: Work): NeededCheck[] {
  const needed = (check: Check, place: () => string): NeededCheck =>
    'command' in check ? { command: check.command } : { command: place(), fault: `${place()} ${check.fault}.` };
  const listed = task && isListed ? checksOf(tree.at(task.file).todo, task) : [];
  const logged = archived && !isListed ? checksOf(itemOf(archived.entry).todo, archived.task) : [];
  return [
    ...listed.map((check) => needed(check, () => `${task?.file}:${check.line + 1}`)),
    ...logged.map((check) => needed(check, () => placeInDevlog(tree, archived as ArchivedTask, check.line))),
  ];
}

function placeInDevlog(tree: Tree, { entry }: ArchivedTask, line: number): string {
  const path = tree.pathOf(entry);
  const text = tree.files.devlogs.get(path) ?? '';
  const start = text.indexOf(entry.text, text.indexOf(`"${entry.meta.id}"`));
  return start < 0 ? path : `${path}:${lineAt(text, start) + line}`;
}

/** The commands that another version of the repository has for the task, or for every task. */
export function checksIn({ tree, config }: { tree: Tree; config: Config | null }, work: Work): string[] {
  const views = tree.names.map((name) => tree.at(name)).filter(({ files }) => mayHoldCheck(files.todo));
  const file = work.archived?.entry.meta.file ?? (work.isListed ? work.task?.file : undefined);
  // Where either side has no link, the title tells. Features repeat each other's tasks, so the file counts too.
  const isSame = (task: Task): boolean =>
    task.pkbId !== null && work.row !== null
      ? task.pkbId === work.row
      : task.title === work.task?.title && task.file === (file ?? task.file) && !isResolved(task.state);
  const checks = views.flatMap(({ todo }) => todo.tasks.filter(isSame).flatMap((task) => checksOf(todo, task)));
  return [
    ...checks.flatMap((check) => ('command' in check ? check.command : [])),
    ...(config?.verify ? [config.verify] : []),
  ];
}
