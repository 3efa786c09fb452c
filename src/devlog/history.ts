import { groupBy } from '../base/collections.js';
import { compareText } from '../base/text.js';
import type { Task } from '../todo/parse.js';
import { DevlogFile, type DevlogPart, rowInKey, sharedStart, soughtFor } from './devlog-file.js';
import type { PackedMonth } from './devlogs.js';
import { type Entry, itemOf, originOf } from './entry.js';

export interface ArchivedTask {
  entry: Entry;
  task: Task;
  /** The task's place among the entry's tasks. */
  index: number;
}

/** Past this many files, they are searched as one. */
const MANY = 32;
/** Past this many searches for a title, parsing every entry once is cheaper. */
const MOST_TITLE_SEARCHES = 200;

/** A cherry-pick can put one entry in two files of a devlog. */
function inOrder(entries: Entry[]): Entry[] {
  const seen = new Set<string>();
  return entries
    .filter(({ meta }) => !seen.has(meta.id) && seen.add(meta.id))
    .sort((a, b) => compareText(a.meta.date, b.meta.date));
}

const byName = <T extends DevlogPart>(parts: T[]): T[] => parts.toSorted((a, b) => compareText(a.name, b.name));

/** The tasks of these entries that none of `markers` has reopened. */
export function standingTasks(entries: Entry[], markers: Set<string>): ArchivedTask[] {
  return entries.flatMap((entry) =>
    itemOf(entry)
      .tasks.map((task, index) => ({ entry, task, index }))
      .filter((archived) => !isAmong(markers, archived)),
  );
}

export function reopenedBy(entries: Entry[]): Set<string> {
  return new Set(entries.flatMap(({ meta: { reopens } }) => (reopens ? `${reopens.entry}/${reopens.task}` : [])));
}

function isAmong(markers: Set<string>, { entry, index }: Omit<ArchivedTask, 'task'>): boolean {
  return [entry.meta.id, ...(entry.meta.same ?? [])].some((id) => markers.has(`${id}/${index}`));
}

/** The devlog's entries, oldest first, seen with their reopened tasks left out. Only `entries` reads them all. */
export class History {
  private all: Entry[] | undefined;
  private readonly parts: DevlogPart[];
  private joined: DevlogPart[] | undefined;
  private rows: Set<string> | undefined;
  private markers: Set<string> | undefined;
  private byKey: Map<string, ArchivedTask[]> | undefined;
  private titleSearches = 0;

  constructor(
    private readonly files: DevlogFile[],
    private readonly months: PackedMonth[] = [],
  ) {
    this.parts = byName([...months, ...files]);
  }

  get entries(): Entry[] {
    this.all ??= this.among((file) => file.from());
    return this.all;
  }

  /** Those whose comment or text holds this. */
  holding(text: string): Entry[] {
    return this.among((file) => file.holding(text));
  }

  /** Where there are that many files, each is one checkpoint's, and their names sort by date. */
  recent(count: number): Entry[] {
    const parts: DevlogPart[] = byName(this.files).slice(-Math.max(count, MANY * 8));
    let inMonths = 0;
    for (const month of this.months.toSorted((a, b) => compareText(b.name.slice(-7), a.name.slice(-7)))) {
      if (inMonths >= count) break;
      inMonths += month.last(count).length;
      parts.push(month);
    }
    return inOrder(byName(parts).flatMap((part) => part.last(count))).slice(-count);
  }

  withIds(ids: string[]): Entry[] {
    return ids.length === 0 ? [] : this.among((part) => part.withIds(ids));
  }

  /** The entries that none of the others has. A devlog mostly grows at its end, so only that is read. */
  addedSince(others: History[]): Entry[] {
    const named = others.map(({ parts }) => new Map(parts.map((part) => [part.name, part])));
    const candidates = this.among((part) => {
      const olds = named.flatMap((each) => each.get(part.name) ?? []);
      if (olds.includes(part)) return [];
      const texts = olds.map(({ text }) => text);
      return part.from(sharedStart(part.text, texts));
    });
    const ids = candidates.map(({ meta }) => meta.id);
    const known = new Set(others.flatMap((other) => other.withIds(ids)).map(({ meta }) => meta.id));
    return candidates.filter(({ meta }) => !known.has(meta.id));
  }

  /** The standing entries that hold a task with this key. */
  archivedAs(key: string): ArchivedTask[] {
    const sought = soughtFor(key);
    if (!sought.row && ++this.titleSearches > MOST_TITLE_SEARCHES) {
      this.byKey ??= groupBy(this.tasks(), ({ task }) => task.key);
      return this.byKey.get(key) ?? [];
    }
    const found = this.searched.flatMap((part) => part.mayHold(sought));
    return found.length === 0 ? [] : this.tasks(inOrder(found)).filter(({ task }) => task.key === key);
  }

  /** For one who asks of every row. False only when no entry links this one. */
  mayLink(row: string): boolean {
    const [only] = this.files;
    if (only && this.parts.length === 1) return only.mayLink(row) || rowInKey(`#${row}`) === null;
    this.rows ??= new Set(this.searched.flatMap((part) => [...part.rows()]));
    return this.rows.has(row) || rowInKey(`#${row}`) === null;
  }

  /** This task with no link, in each standing entry that came from the same line. */
  ofSameLine(archived: ArchivedTask): ArchivedTask[] {
    const origin = originOf(archived.entry, archived.index);
    if (origin === undefined) return [archived];
    return this.tasks(this.holding(origin)).filter(({ entry, index }) => originOf(entry, index) === origin);
  }

  /** The words in the `origins` of all entries. */
  origins(): string[] {
    return this.parts.flatMap(({ text }) =>
      [...text.matchAll(/"origins":"([^"]*)"/g)].flatMap(([, words = '']) => words.split(' ')),
    );
  }

  isReopened(archived: Omit<ArchivedTask, 'task'>): boolean {
    return isAmong(this.reopened, archived);
  }

  tasks(entries: Entry[] = this.entries): ArchivedTask[] {
    return entries.length === 0 ? [] : standingTasks(entries, this.reopened);
  }

  /** As `tasks`, but a row or a line counts once, by its latest entry: branches that merge may each have resolved it. */
  resolutions(entries: Entry[] = this.entries): ArchivedTask[] {
    const subjectOf = ({ entry, task, index }: ArchivedTask): string =>
      task.state + (task.pkbId ? task.key : (originOf(entry, index) ?? `${entry.meta.id}/${index}`));
    const tasks = this.tasks(entries);
    const latest = new Set(new Map(tasks.map((archived) => [subjectOf(archived), archived])).values());
    return tasks.filter((archived) => latest.has(archived));
  }

  /** Many small files are searched as one. */
  private get searched(): DevlogPart[] {
    if (this.files.length <= MANY) return this.parts;
    const texts = (): string[] => byName(this.files).map(({ text }) => text);
    this.joined ??= [...byName(this.months), new DevlogFile('The devlog', texts().join('\n'), true)];
    return this.joined;
  }

  private get reopened(): Set<string> {
    this.markers ??= reopenedBy(this.holding('"reopens"'));
    return this.markers;
  }

  private among(find: (file: DevlogPart) => Entry[]): Entry[] {
    return inOrder(this.parts.flatMap(find));
  }
}
