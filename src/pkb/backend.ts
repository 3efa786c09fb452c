import type { SyncError } from '../base/errors.js';
import type { Row, RowClaim } from './row.js';

export interface NewRow {
  id: string;
  title: string;
  type: 'task' | 'epic';
  parent?: string | undefined;
  project?: string | undefined;
  priority?: number | undefined;
  goal?: string | undefined;
  tags?: string[] | undefined;
  dependsOn?: string[] | undefined;
}

/** What is absent stays as it is. Lists are replaced whole. */
export type RowPatch = Partial<Pick<NewRow, 'title' | 'goal' | 'priority' | 'parent' | 'tags' | 'dependsOn'>>;

/** A row must meet all that is given. */
export interface RowQuery {
  /** Canonical ones. */
  statuses?: string[] | undefined;
  /** In lower case. Each is in the title or the body, in any letter case. */
  words?: string[] | undefined;
  /** A date. The row was last changed on it, or later. */
  since?: string | undefined;
}

/** A listing need not hold more than this: a server gives no more without a call for each row. */
export type ListedRow = Pick<
  Row,
  'id' | 'title' | 'type' | 'status' | 'priority' | 'parent' | 'dependsOn' | 'tags' | 'modified'
>;

export interface RowList {
  rows: ListedRow[];
  /** What may be missing from it, and why. */
  warnings: string[];
}

export interface RowChange {
  status: string;
  /** Null removes the key; absent leaves it. */
  sessionId?: string | null;
  supersededBy?: string | undefined;
  /** Null removes it; absent leaves it. */
  claim?: RowClaim | null;
}

export interface RowFiles {
  read(id: string): Promise<{ name: string; text: string }>;
  /** Null when another file has the name. */
  add(row: Row, file: { name: string; text: string }): Promise<Row | null>;
}

export const RELEASE_STATUSES = ['done', 'merge_ready', 'review', 'blocked', 'partial', 'cancelled'] as const;
export type ReleaseStatus = (typeof RELEASE_STATUSES)[number];

export interface Release {
  status: ReleaseStatus;
  summary: string;
  /** The summary with our receipt: what goes in the row's body. */
  evidence: string;
  sessionId: string;
  followUps: string[];
  branch?: string | undefined;
  prUrl?: string | undefined;
  reason?: string | undefined;
}

/** Each text is appended to the row's body, under the time. */
export type RowWrite =
  | { kind: 'complete'; evidence: string }
  | { kind: 'release'; release: Release }
  | { kind: 'update'; change: RowChange; remark?: string | undefined }
  | { kind: 'note'; text: string };

export type Effect = () => unknown;

/** For a store that takes several writes at once, or none of them. See `Pkb.transaction`. */
export interface Transactions {
  run<T>(work: () => Promise<T>): Promise<T>;
  whenKept(effect: Effect): Promise<void>;
  whenDropped(undo: Effect): void;
}

/**
 * A store of rows. It checks nothing: `transition` decides each change of status, once for all back ends.
 * Failures are `SyncError`s: `unreachable` for the store, `unreadable` for one row, `refused` for one write.
 */
export interface Backend {
  /** Only the row with exactly this id, as it is now. */
  get(id: string): Promise<Row | null>;
  /** Direct children, subtasks included, oldest first where that is known. */
  childIds(row: Row): Promise<string[]>;
  /** Queued rows with no open dependency, most urgent first. */
  readyIds(): Promise<string[]>;
  /** Tasks and epics, but no subtasks and no other notes. In no set order. */
  list(query: RowQuery): Promise<RowList>;
  /** The store has the last word on the id. */
  create(row: NewRow): Promise<Row>;
  complete(row: Row, evidence: string): Promise<void>;
  update(row: Row, change: RowChange): Promise<void>;
  patch(row: Row, patch: RowPatch): Promise<void>;
  /** Appends dated text to its body. */
  note(row: Row, text: string): Promise<void>;
  /** Gives the status that the row was released to. */
  release(row: Row, release: Release): Promise<string>;
  /** Between stores of files, a row moves whole: with its name, its comments and keys that we do not know. */
  files?: RowFiles;
  /** Those of the rows that it can tell of without reading each. For showing, and never for deciding a write. */
  glance?(ids: string[]): Promise<Map<string, ListedRow>>;
  /** A hint that these rows, and probably no others, will be asked for soon. */
  expect?(ids: string[]): void;
  /** A hint that a listing or a glance will be asked for soon. */
  expectMany?(): void;
  /** Where the locks are that keep our processes from changing one row at once. Null when no other process can. */
  lockFolder(): string | null;
  readonly transactions?: Transactions;
  /** From now on, reads may be answered from an old copy when the store is away. */
  acceptOldCopy?(): void;
  /** The outage that makes this run's answers old ones. */
  readonly oldBecause?: SyncError | undefined;
  /** What the user should know about this run's answers. */
  warnings?(): string[];
  close(): Promise<void>;
}
