// The first line of an imported row's description. `show <old id>` and a second import find the row by it.
import type { Row } from '../row.js';

export interface Origin {
  /** The task's id in its source. It has no white space. */
  id: string;
  /** Such as `beads`, or `Backlog.md in packages/web`. */
  source: string;
}

export const IMPORTED = ', by pkb-sync import.';
const LINE = /^Imported as (\S+) from (.+), by pkb-sync import\.$/m;

/** A part of the line to search for. */
export const originTail = (id: string): string => `${id} from `;

export const originLine = ({ id, source }: Origin): string => `Imported as ${originTail(id)}${source}${IMPORTED}`;

export function originOf({ body }: Row): Origin | null {
  const [, id, source] = LINE.exec(body) ?? [];
  return id && source ? { id, source } : null;
}

/** task-master's. Its ids are ours with no `master/` before them. */
export const DEFAULT_TAG = 'master';
