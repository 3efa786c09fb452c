import { SyncError } from '../base/errors.js';
import { type Item, PLAIN_ITEM, scanBlocks } from './blocks.js';
import { expandTabs } from './lines.js';

const MAX_DEPTH = 32;

/** Each level takes two columns or more, and a tab at most four. */
const LONG_LEAD = new RegExp(`^[ \\t>]{${MAX_DEPTH / 2},}`);

function mayBeTooDeep(line: string): boolean {
  const lead = LONG_LEAD.exec(line);
  return lead !== null && expandTabs(lead[0]).length >= MAX_DEPTH * 2;
}

export function refuseDepth(name: string, line: number): never {
  throw new SyncError('unreadable', `${name}:${line + 1} is nested more than ${MAX_DEPTH} deep.`, 'Flatten the list.');
}

/** A fence or an HTML block, in which a line that looks like an item is none. */
const MAY_HIDE_ITEMS = /^ {0,3}(?:```|~~~|<)/;
const LEAVES_ITEM = /^ ?[^ \t]/;
const FIRST_WINDOW_LINES = 1000;

/**
 * A pass of its own, so that a huge file is refused in little time and memory. It keeps no task, and parses only
 * around the lines that matter: an outermost item reads the same whatever came before it.
 */
export function checkDepth(lines: string[], name: string, isTask: (item: Item) => boolean): void {
  /** Whether an outermost item starts at `last`. */
  const scan = (first: number, last: number): boolean => {
    const open: Item[] = [];
    let endsInItem = false;
    scanBlocks(lines.slice(first, last + 1), {
      tooDeep: (line) => refuseDepth(name, first + line),
      enterItem(item) {
        endsInItem = first + item.start === last;
        if (isTask(item) && open.push(item) > MAX_DEPTH) refuseDepth(name, first + item.start);
      },
      leaveItem(item) {
        if (open.at(-1) === item) open.pop();
      },
    });
    return endsInItem;
  };

  /** Gives back where it stopped: at an outermost item past `line`, or at the end. */
  const scanPast = (first: number, line: number, length: number): number => {
    let last = line + length;
    while (last < lines.length && !PLAIN_ITEM.test(lines[last] as string)) last++;
    return scan(first, last) || last >= lines.length ? last : scanPast(first, last, length * 2);
  };

  const lastDeep = lines.findLastIndex(mayBeTooDeep);
  for (let line = 0, itemStart = 0, inItem = false; line <= lastDeep; ) {
    const text = lines[line] as string;
    if (PLAIN_ITEM.test(text)) [itemStart, inItem] = [line, true];
    else if (LEAVES_ITEM.test(text)) inItem = false;
    const matters = mayBeTooDeep(text) || (!inItem && MAY_HIDE_ITEMS.test(text));
    line = matters ? scanPast(itemStart, line, FIRST_WINDOW_LINES) : line + 1;
  }
}
