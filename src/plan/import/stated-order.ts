// The order that a file states for its tasks: in notes such as `(after: T003)`, and by spec-kit's rules.
import { listOf, oneLine } from '../../base/text.js';
import { looksLikeId } from '../../todo/link.js';
import { ownNotes } from '../../todo/notes.js';
import { LABEL, type OrderNote, orderNotesIn, withoutOrderNotes } from '../../todo/order-note.js';
import type { Task, Todo } from '../../todo/parse.js';
import { isResolved } from '../../todo/states.js';
import { wordingOf } from '../../todo/wording.js';
import { ringsAmong, ringText, type Tie } from './ties.js';

export interface OrderFault {
  task: Task;
  /** A sentence that starts with its place. */
  message: string;
  /** Its note may be mere prose, such as "(depends on the weather)". */
  isProse?: boolean;
  /** Its name may yet be the title of a row. */
  isUnknown?: boolean;
}

export interface StatedOrder {
  needs: Map<Task, Task[]>;
  /** The ids of rows that have no line in the file. */
  rows: Map<Task, string[]>;
  faults: OrderFault[];
  /** The notes that say more than what a task comes after, and so are kept as text. */
  wordy: Map<Task, string[]>;
}

export interface OrderOptions {
  isSpecKit: boolean;
  /** Of `idsNamedIn`, those that are rows. */
  rows: Set<string>;
  /** The tasks that have left the file for the devlog. */
  archived?: () => Task[];
  /** The ids of the rows with a title, by its `keyOf`. */
  titled?: Map<string, string[]>;
}

type Found = (Task | string)[] | 'several' | undefined;

const LEADING_LABEL = new RegExp(`^\\[?#?((?:(?:task|step) )?${LABEL})[\\].:)]*(?:\\s+[—–:-])?(?:\\s+|$)`, 'i');
const ONLY_LABEL = new RegExp(`^(?:(?:task|step) )?${LABEL}$`, 'i');
const SEPARATOR = /(\s*[,;]\s*(?:and\s+)?|\s+(?:and|&|\+)\s+)/;
const RANGE = /^(.+?)\s*(?:[-–]|\.\.|\sto\s|\sthrough\s)\s*(\D*\d[\d.]*)$/;
/** As in "T016 passing". */
const LABEL_AND_WORDS = /^(T\d{3,}[a-z]?(?:[-–]T\d{3,})?)(?:'s)?\s/;
const SPEC_KIT_LABEL = /^[*_]*T\d{3,}/;
const SIDE_BY_SIDE = /^\S+(?: +\S*\[\w+\\?\]\S*)*? +[*_]*\\?\[P\\?\]/;
/** A title may hold commas, so this many parts of a list are tried as one name. */
const MOST_PARTS = 8;

export const keyOf = (name: string): string =>
  oneLine(wordingOf(withoutOrderNotes(name), '').replace(/[_`"“”]/g, ''))
    .replace(/^['#]|['.]$/g, '')
    .toLowerCase();

export const looksLikeSpecKit = ({ tasks }: Todo): boolean =>
  tasks.some(({ title }) => SPEC_KIT_LABEL.test(title) && SIDE_BY_SIDE.test(title));

/** A line below a task's title counts if it holds nothing but notes. */
export const isOrderLine = (line: string): boolean =>
  orderNotesIn(line).length > 0 && /^[-*+]?$/.test(withoutOrderNotes(line));

function notesOf(todo: Todo, task: Task): OrderNote[] {
  const mayHaveMore = todo.lines.slice(task.textLine + task.textLines, task.end).some((line) => line.includes('('));
  return [task.title, ...(mayHaveMore ? ownNotes(todo, task).filter(isOrderLine) : [])].flatMap(orderNotesIn);
}

export function idsNamedIn(todo: Todo): string[] {
  const names = todo.tasks.flatMap((task) => notesOf(todo, task)).flatMap((note) => note.names.split(SEPARATOR));
  return [...new Set(names.filter((name) => /^[\w.-]+$/.test(name) && looksLikeId(name)))];
}

export function statedOrder(todo: Todo, { isSpecKit, rows, archived, titled }: OrderOptions): StatedOrder {
  const order: StatedOrder = { needs: new Map(), rows: new Map(), faults: [], wordy: new Map() };
  const placeOf = (task: Task): string => `${todo.name}:${task.start + 1}`;
  let [here, gone]: (Names | undefined)[] = [];
  const stated: Tie<Task>[] = [];
  for (const task of todo.tasks) {
    const findOwn = (name: string): Found => {
      here ??= new Names(todo.tasks, todo);
      const found = here.find(name, task);
      if (found || rows.has(name)) return found ?? [name];
      gone ??= new Names(archived?.() ?? []);
      return gone.find(name, task) && [];
    };
    const findAnywhere = (name: string): Found => {
      const ids = titled?.get(keyOf(name));
      return findOwn(name) ?? (ids && ids.length > 1 ? 'several' : ids);
    };
    for (const { text, names } of notesOf(todo, task)) {
      const mayBeProse = /^.?\(depends/i.test(text);
      // spec-kit's prose names a phase, such as "Setup", and not another feature's task.
      const staysHere = (isSpecKit && mayBeProse) || readList(names, findOwn).every(([, found]) => found);
      for (const [name, whole] of readList(names, staysHere ? findOwn : findAnywhere)) {
        const label = whole ? undefined : LABEL_AND_WORDS.exec(name)?.[1];
        const found = label ? findOwn(label) : whole;
        if (!whole) order.wordy.set(task, [...(order.wordy.get(task) ?? []), text]);
        if (Array.isArray(found)) {
          for (const to of found)
            if (typeof to === 'string') order.rows.set(task, [...(order.rows.get(task) ?? []), to]);
            else stated.push({ from: task, to });
          continue;
        }
        const isProse = mayBeProse && !found && !ONLY_LABEL.test(name) && !looksLikeId(name);
        const ids = found && !findOwn(label ?? name) ? titled?.get(keyOf(name)) : undefined;
        const several = ids ? `several tasks in the PKB: ${listOf(ids)}. Give the id of one` : 'several tasks';
        const none = staysHere ? 'no task in this file' : 'no task in this file or in the PKB';
        const message = `${placeOf(task)} comes after "${name}", which names ${found ? several : none}.`;
        order.faults.push({ task, message, isProse, isUnknown: !found && !staysHere });
      }
    }
  }
  const family = todo.tasks.flatMap((to) => (to.parent ? { from: to.parent, to } : []));
  // The notes come first, so that spec-kit's order gives way to them.
  const ties = [...stated, ...(isSpecKit ? specKitTies(todo) : [])];
  const rings = ringsAmong(family, ties);
  for (const [at, tie] of ties.entries()) {
    const [ring, needs] = [rings.get(tie), order.needs.get(tie.from) ?? []];
    if (!ring && !needs.includes(tie.to)) order.needs.set(tie.from, [...needs, tie.to]);
    if (!ring || at >= stated.length) continue;
    const steps = ringText(ring.map((task) => `"${withoutOrderNotes(task.title)}"`));
    const message = `${placeOf(tie.from)} makes a cycle, in which each task waits for the next: ${steps}.`;
    order.faults.push({ task: tie.from, message });
  }
  return order;
}

/** Each name of a list, with what it stands for. The longest reading wins. */
function readList<T>(list: string, find: (name: string) => T | undefined): [string, T | undefined][] {
  // Every other part is a separator.
  const parts = list.split(SEPARATOR);
  const read: [string, T | undefined][] = [];
  for (let start = 0, end = 0; start < parts.length; start = end + 2) {
    const nameTo = (last: number): string => parts.slice(start, last + 1).join('');
    end = Math.min(parts.length - 1, start + 2 * MOST_PARTS);
    while (end > start && find(nameTo(end)) === undefined) end -= 2;
    read.push([nameTo(end), find(nameTo(end))]);
  }
  return read;
}

/** Finds tasks by id, label or title, and failing those by their number in a list. */
class Names {
  private readonly byName = new Map<string, Task[]>();
  private readonly byNumber = new Map<string, Task[]>();
  private readonly labelled = new Set<Task>();

  constructor(
    private readonly tasks: Task[],
    todo?: Todo,
  ) {
    const add = (table: Map<string, Task[]>, names: (string | null | undefined)[], task: Task): void => {
      for (const name of new Set(names)) if (name && !table.get(name)?.push(task)) table.set(name, [task]);
    };
    for (const task of tasks) {
      const titles = [keyOf(task.title)];
      // The lines below the first may be a description.
      if (todo && task.textLines > 1) titles.push(keyOf(todo.lines[task.textLine]?.replace(/^.*?\[.\]/, '') ?? ''));
      const [lead = '', label] = LEADING_LABEL.exec(titles[0] as string) ?? [];
      const bare = titles.map((title) => title.slice(lead.length).replace(/^(?:\[\w+\] ?)+/, ''));
      add(this.byName, [...titles, ...bare, label, task.pkbId && keyOf(task.pkbId)], task);
      const number = /^\d+/.exec(todo?.lines[task.start]?.slice(task.markerOffset) ?? '')?.[0];
      add(this.byNumber, [label?.replace(/^(?:task|step) /, '') ?? number], task);
      if (label) this.labelled.add(task);
    }
  }

  /** Among namesakes, a sibling is meant. A range such as `T003-T005` gives each task in it. */
  find(name: string, asker: Task): Task[] | 'several' | undefined {
    const key = keyOf(name);
    const all = this.byName.get(key) ?? this.byNumber.get(key.replace(/^(?:task|step) /, ''));
    if (!all) return this.range(key, asker);
    const others = all.length > 1 ? all.filter((task) => task !== asker) : all;
    const near = others.length > 1 ? others.filter(({ parent }) => parent === asker.parent) : others;
    return near.length === 1 ? near : 'several';
  }

  private range(key: string, asker: Task): Task[] | undefined {
    const [first, last] = (RANGE.exec(key)?.slice(1) ?? []).map((end) => {
      const found = ONLY_LABEL.test(end) ? this.find(end, asker) : undefined;
      return Array.isArray(found) && found.length === 1 ? found[0] : undefined;
    });
    if (!first || !last || first.start > last.start) return undefined;
    const between = this.tasks.slice(this.tasks.indexOf(first), this.tasks.indexOf(last) + 1);
    const isLabelled = this.labelled.has(first);
    return between.filter((task) => task.depth === first.depth && this.labelled.has(task) === isLabelled);
  }
}

/** Each open task comes after the step before it. A step is one task, or a run of `[P]` tasks under one heading. */
function specKitTies({ tasks }: Todo): Tie<Task>[] {
  const lists = [tasks.filter(({ parent }) => !parent), ...tasks.map(({ children }) => children)];
  return lists.flatMap((list) => {
    const steps: Task[][] = [];
    for (const task of list.filter(({ title }) => SPEC_KIT_LABEL.test(title))) {
      const last = steps.at(-1)?.[0];
      const joins = last?.heading === task.heading && SIDE_BY_SIDE.test(last.title) && SIDE_BY_SIDE.test(task.title);
      if (joins) steps.at(-1)?.push(task);
      else steps.push([task]);
    }
    const isOpen = ({ state }: Task): boolean => !isResolved(state) && state !== 'unknown';
    const open = steps.map((step) => step.filter(isOpen)).filter((step) => step.length > 0);
    return open.flatMap((step, at) => step.flatMap((from) => (open[at - 1] ?? []).map((to) => ({ from, to }))));
  });
}
