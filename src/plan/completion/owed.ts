import { DAY_MS } from '../../base/time.js';
import { findConcerns, type Snapshot } from '../drift/concerns.js';
import { isTicked, type Link } from '../files/link.js';
import type { Tree } from '../files/tree.js';
import { type EchoRecord, isWaiting, type Ledger } from './ledger.js';
import type { LedgerEvent } from './ledger-events.js';

/** Which of a tree's ticks a run answers for. The parts add up. */
export interface Scope {
  /** The ticks in these devlog entries. */
  entries?: string[];
  /** The ticks of these rows. */
  rows?: string[];
  /** Ticks that only history holds. With `landed`, they are the trunk's. */
  vanished?: Link[];
  /** The ticks whose echoes wait in this clone: all, or the parents that wait for their children. */
  waiting?: 'all' | 'parents';
  /** The ticks that these commits made, and those that wait. */
  range?: Snapshot;
  /** The ticks of these rows, in a tree of the trunk. They may be a teammate's. */
  landed?: string[];
  /** `landed` is all that the trunk has ever had. */
  isWholeTrunk?: boolean;
  /** Every tick, a teammate's included, but for one row. */
  all?: { except?: string };
  /** Rows to read even where the ledger has their ticks as settled. It only saves requests, and the row may have moved. */
  doubted?: Set<string>;
}

export interface Owed {
  /** The ticks in scope, one for each row, settled or not. */
  ticks: Link[];
  /** Those that this clone must go on retrying. An outage never makes a teammate's old entry this clone's debt. */
  debts: Link[];
}

export function owed(
  tree: Tree,
  ledger: Ledger,
  { entries = [], rows = [], landed, vanished = [], waiting, range, all }: Scope,
): Owed {
  const everything = all ? tree.allLinks().filter((link) => link.row !== all.except) : [];
  const debts = [
    ...tree.linksArchivedIn(entries),
    ...tree.links(rows),
    ...(landed ? [] : vanished),
    ...(waiting ? waitingIn(tree, ledger, waiting) : []),
    ...(range ? findConcerns(range).flatMap(({ link }) => link ?? []) : []),
    ...everything.filter((link) => !link.archived),
  ];
  const ticksAmong = (links: Link[]): Link[] =>
    [...new Map(links.map((link) => [link.row, link])).values()].filter(isTicked);
  return {
    ticks: ticksAmong([
      ...everything,
      ...(landed ?? []).flatMap((row) => tree.tickOf(row) ?? []),
      ...vanished,
      ...debts.filter(isTicked),
      ...(waiting === 'all' ? withoutRows(tree, ledger) : []),
    ]),
    debts: ticksAmong(debts),
  };
}

/** The waiting echoes whose ticks are in this tree. */
export function waitingIn(tree: Tree, ledger: Ledger, which: Scope['waiting'] = 'all'): Link[] {
  return tree.links(ledger.waiting().map((record) => record.row)).filter((link) => {
    const outcome = ledger.recordFor(link)?.outcome;
    return isTicked(link) && outcome && (which === 'all' ? isWaiting(outcome) : outcome === 'open-children');
  });
}

/** The ticks whose rows the PKB lacked. Such a row may come back. */
function withoutRows(tree: Tree, ledger: Ledger): Link[] {
  const rows = ledger.unsettled().flatMap(({ row, outcome }) => (outcome === 'no-row' ? row : []));
  return tree.links(rows).filter((link) => ledger.recordFor(link)?.outcome === 'no-row');
}

const GONE_AFTER_MS = 7 * DAY_MS;

/**
 * The echoes that a commit need no longer retry: a commit where their ticks were made does not hold them,
 * or a week has passed without their ticks or their rows in sight.
 */
export function missedEchoes(
  ledger: Ledger,
  head: Tree,
  here: Pick<EchoRecord, 'branch' | 'worktree'>,
  now: Date,
): LedgerEvent[] {
  const seen = new Set([...waitingIn(head, ledger), ...withoutRows(head, ledger)].map(({ row }) => row));
  const isMissed = ({ row, branch, worktree, since, outcome }: EchoRecord): boolean => {
    const isOld = now.getTime() - Date.parse(since) > GONE_AFTER_MS;
    if (outcome === 'merged') return isOld;
    return seen.has(row)
      ? isOld && outcome === 'no-row'
      : isOld || (branch === here.branch && worktree === here.worktree);
  };
  return ledger
    .unsettled()
    .filter(isMissed)
    .map(({ row, receipt }) => ({ type: 'missed', row, receipt }));
}
