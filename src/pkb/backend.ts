import type { SyncError } from '../base/errors.js';
import type { ListedFields, PatchedFields } from './fields.js';
import type { NewClaim, Row } from './row.js';

export interface NewRow extends PatchedFields {
  id: string;
  title: string;
  type: 'task' | 'epic';
  project?: string | undefined;
  goal?: string | undefined;
  /** Longer text, which goes below the goal. */
  description?: string | undefined;
}

export interface RowPatch extends PatchedFields {
  goal?: string | undefined;
  /** A sign of life of the claim that the row was read with. It is dropped if that claim is over. */
  claimSeen?: string | undefined;
}

/** A row must meet all that is given. */
export interface RowQuery {
  /** Canonical ones. */
  statuses?: string[] | undefined;
  /** In lower case. Each is in the title or the body, in any letter case. */
  words?: string[] | undefined;
  /** A date. The row was last changed on it, or later. */
  since?: string | undefined;
  /** `parent`, `hasOwnPriority` and `deferredUntil` must be right, also where that costs a read of some rows. */
  isForPlanning?: boolean | undefined;
}

/** What a list of rows shows. */
export type ListedRow = Pick<
  Row,
  'id' | 'title' | 'type' | 'status' | 'priority' | 'parent' | 'dependsOn' | 'tags' | 'modified'
>;

/** All that a listing holds: a server gives no more without a call for each row. */
export type PlannedRow = ListedFields & { id: string };

export interface RowList {
  rows: PlannedRow[];
  /** What may be missing from it, and why. */
  warnings: string[];
}

export interface RowChange {
  status: string;
  /** Null removes the key; absent leaves it. */
  sessionId?: string | null;
  supersededBy?: string | undefined;
  /** Null removes it; absent leaves it. */
  claim?: NewClaim | null;
  /** Null removes it; absent leaves it. */
  deferredUntil?: string | null;
}

/** Between stores of files, a row moves whole: with its name, its comments and keys that we do not know. */
export interface WholeFile {
  name: string;
  text: string;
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

/** What a transition writes, or an edit. */
export type AnyWrite = RowWrite | { kind: 'patch'; patch: RowPatch };

export type Effect = () => unknown;

/** For a store that takes several writes at once, or none of them. See `Pkb.transaction`. */
export interface Transactions {
  run<T>(work: () => Promise<T>): Promise<T>;
  whenKept(effect: Effect): Promise<void>;
  whenDropped(undo: Effect): void;
}

/**
 * Rows that can be read: a PKB, or another tracker's export.
 * Failures are `SyncError`s: `unreachable` for the store, `unreadable` for one row.
 */
export interface RowSource {
  /** Only the row with exactly this id, as it is now. */
  get(id: string): Promise<Row | null>;
  /** Direct children, subtasks included, oldest first where that is known. */
  childIds(row: Row): Promise<string[]>;
  /** Tasks and epics, but no subtasks and no other notes. In no set order. */
  list(query: RowQuery): Promise<RowList>;
  /** Null where rows are no files. */
  readFile?(id: string): Promise<WholeFile | null>;
}

/** What a store asks of a new row. */
export interface Limits {
  /** Each task needs one, and an epic does not. */
  needsParent?: boolean;
  /** In characters, of a description or a note. */
  longestText?: number;
}

/**
 * A store of rows. It checks nothing: `transition` decides each change of status, once for all back ends.
 * A write that it turns down is a `SyncError` of the kind `refused`.
 */
export interface Backend extends RowSource {
  /** The store has the last word on the id. */
  create(row: NewRow): Promise<Row>;
  /** As one write, where the store can. Gives a status only if it had to store another than the one asked for. */
  write(row: Row, write: AnyWrite): Promise<string | undefined>;
  /** Null when another file has the name. */
  addFile?(row: Row, file: WholeFile): Promise<Row | null>;
  /** The user's account, where the store has its own names for people. */
  login?(): Promise<string | null>;
  /** Those of the rows that it can tell of without reading each. For showing, and never for deciding a write. */
  glance?(ids: string[]): Promise<Map<string, ListedRow>>;
  /** For a store that knows an id to be none of its own without being asked. */
  ping?(): Promise<void>;
  /** How many rows to ask for at the same time, where the store reads those in one request. */
  readonly readsAtOnce?: number;
  /** What became of a row that `get` did not find, and what to do, where the store can tell. */
  whyMissing?(id: string): string | undefined;
  /** By the id of each parent, its children, subtasks included. Only a store that has all its rows at hand can tell. For showing. */
  outline?(): Promise<Map<string, ListedRow[]>>;
  /** Those of the rows that can be read, in one step. Such a store has this too. For showing. */
  getMany?(ids: string[]): Promise<Map<string, Row>>;
  /** A hint that these rows, and probably no others, will be asked for soon. */
  expect?(ids: string[]): void;
  /** A hint that a listing or a glance will be asked for soon. */
  expectMany?(): void;
  /** Where the locks are that keep our processes from changing one row at once. Null when no other process can. */
  lockFolder(): string | null;
  readonly transactions?: Transactions;
  readonly limits?: Limits;
  /** From now on, reads may be answered from an old copy when the store is away. */
  acceptOldCopy?(): void;
  fromLastCopy?<T>(work: () => Promise<T>): Promise<T>;
  /** The outage that makes this run's answers old ones. */
  readonly oldBecause?: SyncError | undefined;
  /** What the user should know about this run's answers. */
  warnings?(): string[];
  close(): Promise<void>;
}
