// Tasks from outside the PKB, as a `RowSource`.
import { SyncError } from '../../base/errors.js';
import { oneLine } from '../../base/text.js';
import type { RowList, RowQuery, RowSource } from '../backend.js';
import { storedFields } from '../fields.js';
import { matches } from '../query.js';
import { type Row, rowOf } from '../row.js';

export const MAX_TASKS = 20_000;
/** Well below the limit of a row, which must have room for its history. */
const MAX_TASK_BYTES = 4 * 1024 * 1024;
const MOST_FAULTS_SHOWN = 20;

export interface ForeignTask {
  id: string;
  /** For messages: a file, with the line or the id where that helps. */
  place: string;
  title: string;
  isEpic?: boolean;
  /** One of ours. */
  status: string;
  deferredUntil?: string | undefined;
  priority?: number | undefined;
  parent?: string | undefined;
  dependsOn: string[];
  tags: string[];
  assignees?: string[];
  description: string;
  /** The kinds of field and link that are only in the description, since a row has no field for them. */
  asText?: string[];
  /** It is in progress in its tracker. */
  wasClaimed?: boolean;
  /** When it was closed, or else last changed. */
  modified?: string;
}

export class Backlog implements RowSource {
  readonly tasks = new Map<string, ForeignTask>();
  /** How many of each kind of thing do not come. */
  readonly leftOut = new Map<string, number>();
  /** Rows of the PKB that its tasks depend on. */
  readonly rowsNamed = new Set<string>();
  readonly warnings: string[] = [];
  /** Each is a sentence that starts with its place. */
  readonly faults: string[] = [];

  /** `source` is the one in its rows' `Origin`, and `label` the place that was read. */
  constructor(
    readonly source: string,
    readonly label: string,
  ) {}

  /** Two branches may have given out one id. Both tasks come, and links lead to the first. */
  add(task: ForeignTask): void {
    const title = oneLine(task.title);
    const fault = faultOf({ ...task, title });
    if (fault) {
      this.damaged(task.place, fault);
      return;
    }
    // Such a tag would put the row in another repository.
    const tags = task.tags.map((tag) => oneLine(tag).replace(/^repo:/i, 'repo-'));
    if (task.tags.some((tag) => /^repo:/i.test(tag))) this.leaveOut('colons of repo: labels, which come as repo-');
    // JSON can hold a NUL, and a text file cannot.
    const description = task.description.replaceAll('\0', '\ufffd');
    let { id } = task;
    for (let count = 2; this.tasks.has(id); count++) id = `${task.id}~${count}`;
    if (id !== task.id) this.warnings.push(`${task.place} repeats the id ${task.id}, so its task goes by ${id}.`);
    this.tasks.set(id, { ...task, id, title, tags, assignees: task.assignees?.map(oneLine) ?? [], description });
    if (this.tasks.size <= MAX_TASKS) return;
    throw new SyncError('unreadable', `${this.label} has more than the limit of 20,000 tasks.`, 'Import it in parts.');
  }

  leaveOut(kind: string, count = 1): void {
    if (count > 0) this.leftOut.set(kind, (this.leftOut.get(kind) ?? 0) + count);
  }

  damaged(place: string, fault: string): void {
    this.faults.push(`${place} ${fault}.`);
  }

  async get(id: string): Promise<Row | null> {
    const task = this.tasks.get(id);
    return task ? rowFrom(task) : null;
  }

  async childIds(row: Row): Promise<string[]> {
    return [...this.tasks.values()].filter(({ parent }) => parent === row.id).map(({ id }) => id);
  }

  /** Whole rows, in the source's order. The body of each is its description. */
  async list(query: RowQuery): Promise<RowList & { rows: Row[] }> {
    const rows = [...this.tasks.values()].map(rowFrom);
    return { rows: rows.filter((row) => matches(row, query)), warnings: this.warnings };
  }
}

function faultOf({ id, title, description }: ForeignTask): string | null {
  if (!/^\S+$/.test(id)) return 'has no id, or one with a space';
  if (title === '') return 'has no title';
  return Buffer.byteLength(title + description) > MAX_TASK_BYTES ? 'has more than the limit of 4 MB of text' : null;
}

function rowFrom(task: ForeignTask): Row {
  const fields = storedFields({ ...task, type: task.isEpic ? 'epic' : 'task' });
  return rowOf(task.id, fields, task.description);
}

export function refuseFaults(faults: string[]): void {
  if (faults.length === 0) return;
  const more = faults.length > MOST_FAULTS_SHOWN ? [`And ${faults.length - MOST_FAULTS_SHOWN} more.`] : [];
  const lines = [...faults.slice(0, MOST_FAULTS_SHOWN), ...more].map(oneLine);
  throw new SyncError('unreadable', `${lines.join('\n')}\n`, 'Nothing was written. Correct that, and run it again.');
}
