// All the reasons for which a row's status changes. `transition` says what comes of each.
import type { Release } from '../../pkb/backend.js';
import type { Evidence } from '../../pkb/history/write.js';
import type { NewClaim, Row } from '../../pkb/row.js';
import type { Link } from '../files/link.js';
import type { Proof } from '../proof/proof.js';

/** How far the work has come on its way to the trunk. By default it needs no merge, and has had none. */
export interface Stage {
  /** Under `done: merge`, the team's trunk lacks the tick, so it only hands its row off. */
  waitsForMerge?: boolean | undefined;
  /** A push that is under way will land the tick. */
  isOnItsWay?: boolean;
  /** The commit of the team's trunk that holds the tick. */
  landedIn?: string | undefined;
  /** The tick has landed, and nobody is expected to release its row any more. */
  endsClaim?: boolean | undefined;
  /** A person ran `done` on the trunk, which closes what somebody handed off. */
  isAsked?: boolean | undefined;
  /** Rows that the same branch has decided to cancel. */
  toBeCancelled?: Set<string> | undefined;
  /** A tick that only history holds was made after the revert that queued the row. */
  followsRevert?: boolean;
  /** The trunk has the tick's entry, but has lost its work. */
  isReverted?: boolean;
}

/** A `[x]`, by any route: a commit, `done`, `sync`, a merge or an agent's own task list. */
export interface TickIntent {
  kind: 'tick';
  link: Link;
  evidence: Evidence;
  stage: Stage;
  session: string;
  proof: Proof;
  /** The commit that made the tick with no hook. Each clone gives such a tick its own receipt, so this names it too. */
  unhookedIn?: string | null | undefined;
  /** This clone saw the row closed or released when the tick came, and could leave no receipt on it. */
  metAs?: 'closed' | 'released' | undefined;
}

export interface ReleaseIntent {
  kind: 'release';
  release: Release;
  receipt: string;
  link: Link | null;
  stage: Stage;
  proof: Proof;
  /** No status and no pull request was named, so the release itself does not say that the work is finished. */
  isBare: boolean;
  isForced: boolean;
}

export interface CancelIntent {
  kind: 'cancel';
  by?: string | undefined;
  /** The receipt of the merged decision that asks for it. */
  decision?: string | undefined;
  stage?: Stage | undefined;
  isForced: boolean;
}

export interface ReopenIntent {
  kind: 'reopen';
  /** A remark that goes into its history. */
  remark?: string | undefined;
  /** Its author gets it back under this claim, so that it is not offered to others. */
  claim?: NewClaim | undefined;
}

export type Intent =
  | TickIntent
  | ReleaseIntent
  | CancelIntent
  | ReopenIntent
  | { kind: 'claim'; session: string; claim: NewClaim; isForced: boolean; remark?: string | undefined }
  /** With no date it lasts until the row is reopened or pulled. */
  | { kind: 'defer'; until: string | null }
  /** A null session stands for whichever holds the row. */
  | { kind: 'give-back'; status: string; session: string | null; remark?: string | undefined }
  /** The trunk has lost the work that left one of these receipts. */
  | { kind: 'revert'; receipts: string[]; remark: (receipt: string) => string }
  /** `migrate` gives a new row the status of the one that it copies. `history` is null once the copy has it. */
  | { kind: 'copy'; source: Row; history: string | null };

/** Why a row stays as it is. */
export type Hold =
  /** It is as the intent wants it already. */
  | { reason: 'unchanged' }
  | { reason: 'closed' }
  /** It has had this tick, and was opened again. */
  | { reason: 'reopened' }
  /** It waits for a person. */
  | { reason: 'in-review' }
  /** It waits for its tick to reach the trunk. */
  | { reason: 'unmerged' }
  | { reason: 'claimed'; holder: string }
  | { reason: 'unverified'; why: string }
  | { reason: 'open-children'; open: string[] }
  /** Nothing says that its work was done. */
  | { reason: 'unfinished' };
