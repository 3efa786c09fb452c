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
const NUMBERS = 3;
/** What many rows have alike is kept once. */
type Shape = Omit<Indexed, (typeof TEXTS)[number] | 'start' | 'end'>;
const SHAPE_KEYS = [...LISTED_NAMES.filter((name) => !(TEXTS as readonly string[]).includes(name)), 'isWork'];

export function canPack(row: Indexed): boolean {
  return !TEXTS.some((key) => row[key]?.includes('\0'));
}

/** A line of JSON, a block of numbers, then the texts with a NUL between each two. `lengths` are of the front matters. */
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
  const texts = Buffer.from(rows.map((row) => TEXTS.map((key) => row[key] ?? '').join('\0')).join('\0'));
  const header = Buffer.from(`[${rows.length},[${[...shapes.keys()].join()}]]\n`);
  return Buffer.concat([header, new Uint8Array(numbers.buffer), texts]);
}

export function unpackRows(bytes: Buffer): Indexed[] {
  const start = bytes.indexOf(10) + 1;
  const [count, shapes]: [number, Shape[]] = JSON.parse(bytes.toString('utf8', 0, start));
  if (count === 0) return [];
  const numbers = new Int32Array(count * NUMBERS);
  bytes.copy(new Uint8Array(numbers.buffer), 0, start);
  return rowsOf(numbers, bytes.toString('utf8', start + numbers.byteLength).split('\0'), shapes);
}

function rowsOf(numbers: Int32Array, texts: string[], shapes: Shape[]): Indexed[] {
  const rows: Indexed[] = [];
  for (let number = 0, text = 0; text < texts.length; number += NUMBERS, text += TEXTS.length) {
    const shape = shapes[numbers[number + 2] as number] as Shape;
    const own = {
      path: texts[text] as string,
      id: texts[text + 1] as string,
      title: texts[text + 2] as string,
      parent: texts[text + 3] || null,
      modified: texts[text + 4] || null,
      created: texts[text + 5] || null,
      permalink: texts[text + 6] || null,
      start: numbers[number] as number,
      end: numbers[number + 1] as number,
    };
    rows.push(Object.assign(own, shape));
  }
  return rows;
}
