import { shorten } from '../../base/text.js';
import type { Descendant } from '../../pkb/family.js';
import { goalOf, type Row } from '../../pkb/row.js';

/** A task for Claude Code's own list, with the fields that its TaskCreate and TaskUpdate tools take. */
export interface NativeTask {
  pkbId: string;
  subject: string;
  description: string;
  activeForm: string;
  status: 'in_progress' | 'pending';
  /** PKB ids, since the native ones are not known until the tasks are created. */
  blockedBy: string[];
}

const SUBJECT_LENGTH = 60;

export function nativeTasks(root: Row, descendants: Descendant[]): NativeTask[] {
  return [root, ...descendants.map(({ row }) => row)].map((row) => ({
    pkbId: row.id,
    subject: shorten(row.title, SUBJECT_LENGTH),
    description: [`PKB ${row.id} — ${row.title}`, goalOf(row)].filter(Boolean).join('\n\n'),
    activeForm: shorten(`Working on: ${row.title}`, SUBJECT_LENGTH),
    status: row === root ? 'in_progress' : 'pending',
    blockedBy: descendants.filter(({ parentId }) => parentId === row.id).map((child) => child.row.id),
  }));
}

/** Only a link that leads counts: a description may mention other rows. */
export function rowOfNativeTask(text: unknown): string | null {
  return typeof text === 'string' ? (/^\s*PKB:?\s+(\S+)(?:\s+[—–-]\s|\s*$)/i.exec(text)?.[1] ?? null) : null;
}
