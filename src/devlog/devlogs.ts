import { DevlogFile, type DevlogPart, SEARCHES_BEFORE_INDEX, type Sought } from './devlog-file.js';
import type { Entry } from './entry.js';

/** What most runs search every month for. */
const MARKS = ['"reopens"', '"cancels"'];

/** Lets a month that has no answer stay unread. Each list is words with a space on either side. */
export type Summary = Record<'ids' | 'rows', string> & { marks: string[] };

export function summaryOf(file: DevlogFile): Summary {
  const ids = file.from().flatMap(({ meta }) => [meta.id, ...(meta.same ?? [])]);
  return {
    ids: ` ${ids.join(' ')} `,
    rows: ` ${[...file.rows()].join(' ')} `,
    marks: MARKS.filter((mark) => file.text.includes(mark)),
  };
}

/** A month's files of a devlog that has one for each checkpoint, held as one text. */
export class PackedMonth implements DevlogPart {
  private searchable: DevlogFile | undefined;
  private linked: Set<string> | undefined;
  private searches = 0;
  private unpacked: Map<string, string> | undefined;

  /** `name` is the folder. In `bytes` each file is followed by a line feed. */
  constructor(
    readonly name: string,
    private readonly bytes: Buffer,
    private readonly summary: Summary,
    private readonly lengths: () => [path: string, length: number][],
  ) {}

  get text(): string {
    return this.file.text;
  }

  get files(): Map<string, string> {
    let end = -1;
    const next = ([path, length]: [string, number]): [string, string] => {
      end += length + 1;
      return [path, this.text.slice(end - length, end)];
    };
    this.unpacked ??= new Map(this.lengths().map(next));
    return this.unpacked;
  }

  from(offset?: number): Entry[] {
    return this.file.from(offset);
  }

  last(count: number): Entry[] {
    return this.file.last(count);
  }

  holding(text: string): Entry[] {
    return (MARKS.includes(text) ? this.summary.marks : this.bytes).includes(text) ? this.file.holding(text) : [];
  }

  mayHold(sought: Sought): Entry[] {
    const { row, words } = sought;
    const mayBeHere = row ? this.mayLink(row) : words.every((word) => this.bytes.includes(word));
    return mayBeHere ? this.file.mayHold(sought) : [];
  }

  withIds(ids: string[]): Entry[] {
    const held = ids.filter((id) => this.hasEntry(id));
    return held.length > 0 ? this.file.withIds(held) : [];
  }

  rows(): Iterable<string> {
    return this.summary.rows.match(/\S+/g) ?? [];
  }

  hasEntry(id: string): boolean {
    return this.summary.ids.includes(id) && this.summary.ids.includes(` ${id} `);
  }

  private mayLink(row: string): boolean {
    if (++this.searches <= SEARCHES_BEFORE_INDEX) return this.summary.rows.includes(row);
    this.linked ??= new Set(this.rows());
    return this.linked.has(row);
  }

  private get file(): DevlogFile {
    this.searchable ??= new DevlogFile(this.name, this.bytes.toString(), true);
    return this.searchable;
  }
}

/** A devlog's texts by path. Going through it gives only the files that are not packed, which any recent change is among. */
export class Devlogs extends Map<string, string> {
  packed: PackedMonth[] = [];

  override get(path: string): string | undefined {
    return super.get(path) ?? this.packed.find(({ name }) => path.startsWith(`${name}/`))?.files.get(path);
  }
}
