// The index's rows as bytes. Columns are far quicker to read than an object for each row.
import type { PlannedRow } from '../backend.js';
import { LISTED_NAMES } from '../fields.js';

/** What listings and look-ups need of one file, with no need to open it. */
export interface Indexed extends PlannedRow {
  path: string;
  permalink: string | null;
  isWork: boolean;
  /** Where its parsed front matter lies among the cached ones. */
  start: number;
  end: number;
}

const TEXTS = ['path', 'id', 'title', 'parent', 'modified', 'created', 'permalink'] as const;
type TextKey = (typeof TEXTS)[number];
export type Span = Pick<Indexed, 'start' | 'end'>;
const NUMBERS = 3;
/** What many rows have alike is kept once. */
type Shape = Omit<Indexed, TextKey | 'start' | 'end'>;
const SHAPE_KEYS = [...LISTED_NAMES.filter((name) => !(TEXTS as readonly string[]).includes(name)), 'isWork'];

export function canPack(row: Indexed): boolean {
  return !TEXTS.some((key) => row[key]?.includes('\0'));
}

/** A line of JSON, a block of numbers, then each column's texts with a NUL between each two. `lengths` are of the front matters. */
export function packRows(rows: Indexed[], lengths: number[]): Buffer {
  const shapes = new Map<string, number>();
  const numbers = new Int32Array(rows.length * NUMBERS);
  let end = 0;
  rows.forEach((row, at) => {
    const shape = JSON.stringify(row, SHAPE_KEYS);
    if (!shapes.has(shape)) shapes.set(shape, shapes.size);
    const start = end;
    end += lengths[at] as number;
    numbers.set([start, end, shapes.get(shape) as number], at * NUMBERS);
  });
  const columns = TEXTS.map((key) => Buffer.from(rows.map((row) => row[key] ?? '').join('\0')));
  const header = `[${rows.length},[${[...shapes.keys()].join()}],[${columns.map(({ length }) => length).join()}]]\n`;
  return Buffer.concat([Buffer.from(header), new Uint8Array(numbers.buffer), ...columns]);
}

/** One column's texts. A string is made only when it is asked for, since thousands that stay would slow each collection. */
class Column {
  private readonly text: string;
  private readonly starts: Int32Array;

  constructor(bytes: Buffer, count: number) {
    this.text = `${bytes}\0`;
    this.starts = new Int32Array(count + 1);
    for (let at = 0; at < count; at++) this.starts[at + 1] = this.text.indexOf('\0', this.starts[at]) + 1;
  }

  at(row: number): string {
    return this.text.slice(this.starts[row], (this.starts[row + 1] as number) - 1);
  }
}

const BLANK = {
  path: '',
  id: '',
  title: '',
  parent: null,
  modified: null,
  created: null,
  permalink: null,
  start: 0,
  end: 0,
};

/** Most runs want a few rows of thousands, so a column is read, and a row made, only when it is asked for. */
export class PackedRows {
  readonly count: number;
  /** With every member of a row, since V8 copies an object far faster than it grows one. */
  private readonly shapes: Indexed[];
  private readonly numbers: Int32Array;
  private readonly bytes = {} as Record<TextKey, Buffer>;
  private readonly columns = new Map<TextKey, Column>();
  /** In lower case, with a NUL on either side of each text. */
  private readonly folded: Partial<Record<TextKey, string>> = {};

  constructor(packed: Buffer = packRows([], [])) {
    let at = packed.indexOf(10) + 1;
    const [count, shapes, lengths]: [number, Shape[], number[]] = JSON.parse(packed.toString('utf8', 0, at));
    [this.count, this.numbers] = [count, new Int32Array(count * NUMBERS)];
    this.shapes = shapes.map((shape) => ({ ...BLANK, ...shape }));
    at += packed.copy(new Uint8Array(this.numbers.buffer), 0, at);
    for (const [column, key] of TEXTS.entries()) {
      this.bytes[key] = packed.subarray(at, at + (lengths[column] as number));
      at += this.bytes[key].length;
    }
  }

  /** An empty text stands for null. */
  textAt(key: TextKey, at: number): string {
    const column = this.columns.get(key) ?? this.columns.set(key, new Column(this.bytes[key], this.count)).get(key);
    return (column as Column).at(at);
  }

  /** The paths of the rows that give this lower-case value, in any letter case. */
  pathsWith(key: TextKey, value: string): string[] {
    this.folded[key] ??= `\0${this.bytes[key].toString().toLowerCase()}\0`;
    const [texts, sought, paths] = [this.folded[key], `\0${value}\0`, [] as string[]];
    let [row, start] = [0, 0];
    for (let at = texts.indexOf(sought); at >= 0; at = texts.indexOf(sought, at + 1)) {
      for (; start < at; start = texts.indexOf('\0', start + 1)) row++;
      paths.push(this.textAt('path', row));
    }
    return paths;
  }

  shapeAt(at: number): Shape {
    return this.shapes[this.numbers[at * NUMBERS + 2] as number] as Shape;
  }

  /** Where its front matter lies. */
  spanAt(at: number): Span {
    return { start: this.numbers[at * NUMBERS] as number, end: this.numbers[at * NUMBERS + 1] as number };
  }

  /** The caller has its `path` already. */
  rowAt(at: number, path: string): Indexed {
    const row = { ...this.shapeAt(at) } as Indexed;
    row.path = path;
    row.id = this.textAt('id', at);
    row.title = this.textAt('title', at);
    row.parent = this.textAt('parent', at) || null;
    row.modified = this.textAt('modified', at) || null;
    row.created = this.textAt('created', at) || null;
    row.permalink = this.textAt('permalink', at) || null;
    row.start = this.numbers[at * NUMBERS] as number;
    row.end = this.numbers[at * NUMBERS + 1] as number;
    return row;
  }
}
