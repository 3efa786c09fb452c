import { SyncError } from '../base/errors.js';
import { type Item, scanBlocks } from './blocks.js';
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

/** A pass of its own that keeps no task, so that a huge file is refused in little time and memory. */
export function checkDepth(lines: string[], name: string, isTask: (item: Item) => boolean): void {
  if (!lines.some(mayBeTooDeep)) return;
  const open: Item[] = [];
  scanBlocks(lines, {
    tooDeep: (line) => refuseDepth(name, line),
    enterItem(item) {
      if (isTask(item) && open.push(item) > MAX_DEPTH) refuseDepth(name, item.start);
    },
    leaveItem(item) {
      if (open.at(-1) === item) open.pop();
    },
  });
}
