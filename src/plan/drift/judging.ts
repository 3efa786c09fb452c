// What is known when a row is judged, and what comes of it.
import type { SyncError } from '../../base/errors.js';
import type { DriftKind, Levels } from '../../config/drift-kinds.js';
import type { Row } from '../../pkb/row.js';
import type { Claimant } from '../claims/holders.js';
import type { Stage } from '../completion/intent.js';
import type { Ledger } from '../completion/ledger.js';
import type { Fix } from './fix.js';
import type { Fixes } from './fixes.js';

export interface RowFacts {
  row: Row;
  /** Parents before their children. Looked up only where they matter. */
  openBelow: Row[];
  /** The row that the task names as taking its place, if the PKB has it. */
  successor: string | null;
  /** Where the tick is that closed it or handed it off. Looked up only where it matters. */
  whereabouts?: Whereabouts | undefined;
  /** The trunk's tick was in this branch once, so a commit that is pushed already has reverted it. */
  wasInBranch?: boolean;
  /** Its deleted line was ticked when history last had it. */
  wasTicked?: boolean;
}

/** `reverted`: the trunk held it once. `unseen`: it is a teammate's, and this clone has never had its commit. */
export type Whereabouts = 'trunk' | 'reverted' | 'branch' | 'nowhere' | 'unseen';

/** Null: the PKB has no such row. Absent: it was not asked. */
export type Answer = RowFacts | SyncError | null | undefined;

export interface Judging {
  fixes: Fixes;
  levels: Levels;
  ledger: Ledger;
  claimant: Claimant;
  /** These commits reach the trunk by a merge or a push, which then queues the rows that they revert. */
  leavesRevertsToTrunk: boolean;
  /** Rows that the tree has superseded or absorbed. */
  givenUp: Set<string>;
  /** The echoes were tried a moment ago, so `sync` would fail as they did. */
  justEchoed: boolean;
  hasPkb: boolean;
  /** The PKB is the whole team's, or this clone has seen the row there. Any other may be in a teammate's own. */
  isOwnRow: (row: string) => boolean;
  stage: Stage;
}

export type Disagreement = [kind: DriftKind, message: string, fix: Fix[]] | null;
