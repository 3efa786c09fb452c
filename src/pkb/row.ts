import { oneLine } from '../base/text.js';
import { goalIn } from './body.js';
import { historyOf, type RowHistory } from './history/read.js';

export interface Row {
  id: string;
  title: string;
  type: string | null;
  /** Canonical where the PKB knows the word, else as written. */
  status: string;
  project: string | null;
  parent: string | null;
  /** The rows that must close before it can start. */
  dependsOn: string[];
  sessionId: string | null;
  releasedAt: string | null;
  /** The branch of its last release. */
  branch: string | null;
  /** From 0, the most urgent, to 4. */
  priority: number;
  tags: string[];
  /** Of its last release. */
  summary: string | null;
  prUrl: string | null;
  modified: string | null;
  /** Of its last claim by us, which may be over. */
  claim: RowClaim | null;
  body: string;
  /** What the body records. */
  readonly history: RowHistory;
}

/** On the row, since other repositories and machines cannot see this clone's sessions. */
export interface RowClaim {
  at: string;
  by: string | null;
  branch: string | null;
}

const LEAST_URGENT = 4;

const ALIASES: Record<string, string> = {
  inbox: 'todo open draft early-scaffold planning seed incoming',
  in_progress: 'active in-progress in-preparation decomposing growing',
  review:
    'in_review in-review ready-for-review issues_found conditionally-accepted revise-and-resubmit waiting invited awaiting-approval submitted',
  merge_ready: 'merge-ready',
  paused: 'deferred dormant',
  done: 'complete completed closed archived resolved published-spir historical accepted',
  cancelled: 'superseded dead canceled',
  ready: '',
  queued: '',
  blocked: '',
  someday: '',
  partial: '',
};

const CANONICAL = new Map(
  Object.entries(ALIASES).flatMap(([status, aliases]) =>
    `${status} ${aliases}`
      .trim()
      .split(' ')
      .map((word) => [word, status] as const),
  ),
);

/** Unlike the server this ignores letter case, so that a row typed as `Cancelled` is never completed. */
export function canonicalStatus(status: string | null): string {
  return status === null ? 'inbox' : (CANONICAL.get(status.toLowerCase()) ?? status);
}

export const STATUSES: string[] = Object.keys(ALIASES);
export const OPEN_STATUSES: string[] = STATUSES.filter((status) => !isClosed({ status }));

export function isWritableStatus(status: string): boolean {
  return Object.hasOwn(ALIASES, status);
}

export function isClosed(row: Pick<Row, 'status'>): boolean {
  return row.status === 'done' || row.status === 'cancelled';
}

/** `review` also covers words such as "waiting", so it counts only after a release. */
export function isHandedOff(row: Row): boolean {
  return row.status === 'merge_ready' || (row.status === 'review' && row.releasedAt !== null);
}

export function awaitsWork(row: Row): boolean {
  return !isClosed(row) && !isHandedOff(row);
}

/** Somebody stopped work on it, so it is not offered until it is reopened. */
export function isStopped({ status }: Pick<Row, 'status'>): boolean {
  return status === 'blocked' || status === 'partial' || status === 'paused';
}

/** By its status alone. */
export function surelyAwaitsWork(row: Pick<Row, 'status'>): boolean {
  return !isClosed(row) && row.status !== 'merge_ready' && row.status !== 'review';
}

export function isClaimed(row: Row): boolean {
  return row.status === 'in_progress' && row.sessionId !== null;
}

/** The first line of prose in the body, above anything that the PKB appended. */
export function goalOf(row: Row): string | null {
  return goalIn(row.body);
}

export type Fields = Record<string, unknown>;

export function textField(fields: Fields, key: string): string | null {
  const value = fields[key];
  if (typeof value !== 'string' && typeof value !== 'number') return null;
  const text = String(value).trim();
  // Front matter is read as strings, so YAML's null arrives as a word. A task may be called that.
  return text === '' || (key !== 'title' && /^(?:~|null)$/.test(text)) ? null : text;
}

/** A list, or one string with commas. A server may list rows whole. */
export function listField(fields: Fields, key: string): string[] {
  const value = fields[key];
  const items = Array.isArray(value)
    ? value.map((item) => String(item?.id ?? item))
    : (textField(fields, key)?.split(',') ?? []);
  return items.map((item) => item.trim()).filter((item) => item !== '');
}

export function rowOf(id: string, fields: Fields, body: string): Row {
  const at = textField(fields, 'claimed_at');
  let history: RowHistory | undefined;
  return {
    id,
    title: oneLine(textField(fields, 'title') ?? id),
    type: textField(fields, 'type'),
    status: canonicalStatus(textField(fields, 'status')),
    project: textField(fields, 'project'),
    parent: textField(fields, 'parent'),
    dependsOn: listField(fields, 'depends_on'),
    sessionId: textField(fields, 'session_id'),
    releasedAt: textField(fields, 'released_at'),
    branch: textField(fields, 'branch'),
    priority: Number(
      /^[0-4]$/.exec(textField(fields, 'priority') ?? textField(fields, 'intent') ?? '')?.[0] ?? LEAST_URGENT,
    ),
    tags: listField(fields, 'tags'),
    summary: textField(fields, 'release_summary'),
    prUrl: textField(fields, 'pr_url'),
    modified: textField(fields, 'modified'),
    claim: at === null ? null : { at, by: textField(fields, 'claimed_by'), branch: textField(fields, 'claimed_on') },
    body,
    get history() {
      history ??= historyOf(body);
      return history;
    },
  };
}
