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

/** Most runs want a few rows of thousands, so a column is read, and a row made, only when it is asked for. */
export class PackedRows {
  private readonly shapes: Shape[];
  private readonly numbers: Int32Array;
  private readonly bytes = {} as Record<TextKey, Buffer>;
  private readonly columns: Partial<Record<TextKey, string[]>> = {};
  private readonly folded: Partial<Record<TextKey, string[]>> = {};

  constructor(packed: Buffer = packRows([], [])) {
    let at = packed.indexOf(10) + 1;
    const [count, shapes, lengths]: [number, Shape[], number[]] = JSON.parse(packed.toString('utf8', 0, at));
    [this.shapes, this.numbers] = [shapes, new Int32Array(count * NUMBERS)];
    at += packed.copy(new Uint8Array(this.numbers.buffer), 0, at);
    for (const [column, key] of TEXTS.entries()) {
      this.bytes[key] = packed.subarray(at, at + (lengths[column] as number));
      at += this.bytes[key].length;
    }
  }

  /** An empty text stands for null. */
  column(key: TextKey): string[] {
    this.columns[key] ??= this.numbers.length === 0 ? [] : this.bytes[key].toString().split('\0');
    return this.columns[key];
  }

  /** The paths of the rows that give this lower-case value, in any letter case. */
  pathsWith(key: TextKey, value: string): string[] {
    this.folded[key] ??= this.bytes[key].toString().toLowerCase().split('\0');
    const [values, paths] = [this.folded[key], [] as string[]];
    for (let at = values.indexOf(value); at >= 0; at = values.indexOf(value, at + 1))
      paths.push(this.column('path')[at] as string);
    return paths;
  }

  shapeAt(at: number): Shape {
    return this.shapes[this.numbers[at * NUMBERS + 2] as number] as Shape;
  }

  /** Where its front matter lies. */
  spanAt(at: number): Span {
    return { start: this.numbers[at * NUMBERS] as number, end: this.numbers[at * NUMBERS + 1] as number };
  }

  rowAt(at: number): Indexed {
    const own = {
      path: this.column('path')[at] as string,
      id: this.column('id')[at] as string,
      title: this.column('title')[at] as string,
      parent: this.column('parent')[at] || null,
      modified: this.column('modified')[at] || null,
      created: this.column('created')[at] || null,
      permalink: this.column('permalink')[at] || null,
      start: this.numbers[at * NUMBERS] as number,
      end: this.numbers[at * NUMBERS + 1] as number,
    };
    return Object.assign(own, this.shapeAt(at));
  }
}
