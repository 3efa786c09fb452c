import { SyncError } from '../base/errors.js';
import { splitLines, withoutEol } from '../base/text.js';
import { cleanLine, expandTabs, isBlank, LIST_MARKER } from './lines.js';
import { asPlainText, withLink } from './link.js';
import type { Task, Todo } from './parse.js';
import { rewrite, type Source } from './rewrite.js';

export interface Place {
  parent?: Task | undefined;
  heading?: string | undefined;
  /** The sibling that the new task goes directly above. */
  above?: Task | undefined;
  /** The line is to be gone by its branch's merge, so it goes below the closing line, apart from those that stay. */
  isPassing?: boolean | undefined;
  /** Whether to space tasks with blank lines, where the list has too few to show its habit. */
  spaced?: boolean | undefined;
}

/** Chooses the place for a new task at the top level, or under a parent. */
export type Placer = (todo: Todo, parent?: Task) => Place;

interface Spot {
  line: number;
  indent: string;
  parent: Task | undefined;
  /** The task beside which the new one stands in its list. */
  sibling?: Task | undefined;
}

const MARKER_AND_GAP = new RegExp(`^${LIST_MARKER}[ \\t]*`);
const CLOSING_LINE = '<!-- Add tasks above this line, so that pull requests merge cleanly. -->';

export function newItem(id: string, title: string, note?: string): string {
  return `- [ ] ${withLink(asPlainText(title), id)}\n${note ? `  - ${asPlainText(note)}\n` : ''}`;
}

/** With no exact place, adds an item as the parent's last child, else after the heading's or the active tasks. */
export function insertItem(todo: Todo, item: string, place: Place = {}): Todo {
  if (todo.isKept)
    throw new SyncError(
      'usage',
      `${todo.name} is under "keep", so its own tool writes its lines.`,
      'Add the line there, then run `pkb-sync link` on it.',
    );
  const kept: Source[] = todo.lines.map((_, index) => index);
  for (const spot of spotsFor(todo, place)) {
    const bullet = spot.sibling && /^[*+]/.exec(textFromMarker(todo, spot.sibling))?.[0];
    const lines = splitLines(bullet ? item.replace(/^-|(?<=\n)-(?= \[)/g, bullet) : item).map((line) =>
      isBlank(line) ? (spot.indent + withoutEol(line)).trimEnd() : spot.indent + withoutEol(line),
    );
    const blank = [spot.indent.trimEnd()];
    const followsProse = !spot.parent && !spot.sibling && !isBlank(todo.lines[spot.line - 1] ?? '');
    const gap = followsProse || isSpaced(todo, spot.sibling, place.spaced) ? blank : [];
    for (const [above, below] of [
      spot.line === spot.sibling?.start ? [[], gap] : [gap, []],
      [blank, []],
      [blank, blank],
    ] as const) {
      const result = rewrite(todo, kept.toSpliced(spot.line, 0, ...above, ...lines, ...below));
      const added = result.todo.tasks.find((task) => task.start === spot.line + above.length);
      if (result.misread < 0 && added && added.parent?.start === spot.parent?.start) return result.todo;
    }
  }
  throw new SyncError(
    'unreadable',
    todo.warnings[0] ?? `${todo.name} ends inside a block, where a new task would not be read.`,
    'Close that block, then try again.',
  );
}

/** Whether this task's list has a blank line between its items. */
function isSpaced(todo: Todo, last: Task | undefined, byDefault = false): boolean {
  if (!last) return false;
  const siblings = last.parent?.children ?? todo.tasks.filter(({ parent }) => !parent);
  const gaps = siblings.slice(1).flatMap((task, at) => {
    const between = todo.lines.slice(siblings[at]?.end, task.start);
    return between.every(isBlank) ? { isSpaced: between.length > 0, isNear: task.heading === last.heading } : [];
  });
  return (gaps.findLast(({ isNear }) => isNear) ?? gaps.at(-1))?.isSpaced ?? byDefault;
}

/** With a blank line between each two neighbours, at every level. Git calls changes to adjacent lines a conflict. */
export function withSpacedTasks(todo: Todo): Todo {
  const ends = new Set(todo.tasks.map(({ end }) => end));
  const tight = new Map(todo.tasks.filter(({ start }) => ends.has(start)).map((task) => [task.start, task]));
  const sources = todo.lines.flatMap((line, at): Source[] => {
    const task = tight.get(at);
    return task ? [indentOf(cleanLine(line).slice(0, task.markerOffset)).trimEnd(), at] : [at];
  });
  const result = rewrite(todo, sources);
  return result.misread < 0 ? result.todo : todo;
}

/**
 * With a line below the list. Git takes lines added at the very end of a file to touch the last task, and so
 * calls them a conflict with its tick. A host's rebase meets that even where a later commit takes them out.
 */
export function withClosingLine(todo: Todo): Todo {
  if (todo.text.includes(CLOSING_LINE)) return todo;
  const [end, last] = [endOfText(todo), todo.tasks.findLast(({ parent }) => !parent)];
  const kept: Source[] = todo.lines.slice(0, end).map((_, index) => index);
  const at = last?.end ?? end;
  const [above, below] = [at > 0 ? [''] : [], at < end && !isBlank(todo.lines[at] as string) ? [''] : []];
  const result = rewrite(todo, kept.toSpliced(at, 0, ...above, CLOSING_LINE, ...below));
  return result.misread < 0 ? result.todo : todo;
}

/** The tasks that stand directly below the closing line. */
function tasksBelow(todo: Todo, closing: number): Task[] {
  const found: Task[] = [];
  for (const task of closing < 0 ? [] : todo.tasks.filter(({ parent, start }) => !parent && start > closing)) {
    if (!todo.lines.slice(found.at(-1)?.end ?? closing + 1, task.start).every(isBlank)) break;
    found.push(task);
  }
  return found;
}

function endOfText(todo: Todo, before = todo.lines.length): number {
  return todo.lines.slice(0, before).findLastIndex((line) => !isBlank(line)) + 1;
}

function spotsFor(todo: Todo, { parent, heading, above, isPassing }: Place): Spot[] {
  const spots: Spot[] = [];
  const after = (sibling: Task): Spot => ({
    line: sibling.end,
    indent: indentOf(cleanLine(todo.lines[sibling.start] as string).slice(0, sibling.markerOffset)),
    parent: sibling.parent ?? undefined,
    sibling,
  });
  if (above) spots.push({ ...after(above), line: above.start });
  if (parent) {
    const last = parent.children.at(-1);
    if (last) spots.push(after(last));
    const marker = MARKER_AND_GAP.exec(textFromMarker(todo, parent))?.[0] ?? '';
    const lead = cleanLine(todo.lines[parent.start] as string).slice(0, parent.markerOffset + marker.length);
    spots.push({ line: parent.end, indent: indentOf(expandTabs(lead)), parent });
  }
  const closing = todo.lines.findIndex((line) => cleanLine(line) === CLOSING_LINE);
  const passing = new Set(tasksBelow(todo, closing));
  if (isPassing && closing >= 0) {
    const last = [...passing].at(-1);
    spots.unshift(last ? after(last) : { line: closing + 1, indent: '', parent: undefined });
  }
  const topLevel = todo.tasks.filter((task) => !task.parent && task.markerOffset === 0 && !passing.has(task));
  const section = heading ?? topLevel.find((task) => task.state === 'active')?.heading;
  const last = topLevel.findLast((task) => task.heading === section) ?? topLevel.at(-1);
  if (last) spots.push(after(last));
  if (closing >= 0) spots.push({ line: endOfText(todo, closing), indent: '', parent: undefined });
  spots.push({ line: todo.lines.length, indent: '', parent: undefined });
  return spots;
}

function textFromMarker(todo: Todo, task: Task): string {
  return cleanLine(todo.lines[task.start] as string).slice(task.markerOffset);
}

function indentOf(lead: string): string {
  return lead.replace(/[^\s>]/g, ' ');
}
