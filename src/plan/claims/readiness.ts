// The one rule of what can be started, in what order, and why each other open row cannot.
import { byId, groupBy } from '../../base/collections.js';
import { compareText } from '../../base/text.js';
import type { ListedRow, PlannedRow } from '../../pkb/backend.js';
import { dayOf } from '../../pkb/query.js';
import { isClosed } from '../../pkb/row.js';
import type { Quiet } from './quiet.js';
import { assigneesOf, isAmong, isSteered, isWanted, type Steering } from './steering.js';

/** A dependency that is not met. `branch` has its code, which this checkout lacks. */
export interface Need {
  id: string;
  branch: string | null;
}

/** Why a row is not ready. `row` is the one that is so: itself, or a relative. */
export type Wait =
  /** With no holder it is in progress for this session, or for nobody that we know of. */
  | { reason: 'held'; row: string; holder: string | null }
  | { reason: 'deferred'; row: string; until: string | null }
  /** Only a person moves it on from this status. */
  | { reason: 'stopped'; row: string; status: string }
  | { reason: 'unmerged' }
  /** Its line here is ticked or given up, and the row has yet to follow. */
  | { reason: 'resolved-here' }
  /** With no needs, it waits for something that is no row of this PKB. */
  | { reason: 'after'; needs: Need[] }
  | { reason: 'open-children'; open: string[] }
  | { reason: 'to-close' }
  /** An epic with no children, or a type such as `learn`. */
  | { reason: 'no-task'; type: string }
  | { reason: 'assigned'; to: string[] };

export interface ReadinessFacts {
  /** Every open task and epic, of any repository. */
  open: PlannedRow[];
  /** Rows that those are tied to, and that the listing lacks: closed ones, notes and subtasks. */
  others: PlannedRow[];
  today: string;
  /** The user's names. */
  me: string[];
  /** By row, each holder that is not this session. */
  holders: Map<string, string>;
  /** By row, those of their claims that show no sign of life. */
  quiet: Map<string, Quiet>;
  /** The dependencies whose code is in this checkout, or that brought none. */
  met: Set<string>;
  /** By dependency, the branch that has its code instead. */
  elsewhere: Map<string, string>;
  /** The epics with no open child that have closed ones. */
  finishedEpics: Set<string>;
  /** By row: the place of its line here, and the rows of the `[-]` lines at or above it (null for an unlinked one). */
  lines: Map<string, { place: number; putOffBy: (string | null)[] }>;
  isResolvedHere(row: string): boolean;
}

type Standing = Pick<PlannedRow, 'status' | 'deferredUntil'>;

function hasDeferralEnded({ status, deferredUntil }: Standing, today: string): boolean {
  const day = dayOf(deferredUntil ?? '');
  return status === 'paused' && day !== '' && day <= today;
}

/** A deferral ends with no write, so its row still says `paused`. */
export function isQueued(row: Standing, today: string): boolean {
  return row.status === 'queued' || hasDeferralEnded(row, today);
}

/** Older servers call an epic a project. */
export const isEpic = ({ type }: Pick<PlannedRow, 'type'>): boolean => type === 'epic' || type === 'project';

/** For a reader with no checkout and no session, who takes the code of every closed row to be there. */
export function factsOfRowsAlone(rows: PlannedRow[], today: string): ReadinessFacts {
  const [open, others] = [rows.filter((row) => !isClosed(row)), rows.filter(isClosed)];
  const [hasOpen, hasClosed] = [open, others].map((some) => new Set(some.map(({ parent }) => parent)));
  const finished = open.filter((row) => isEpic(row) && hasClosed?.has(row.id) && !hasOpen?.has(row.id));
  return {
    open,
    others,
    today,
    me: [],
    holders: new Map(open.filter(({ status }) => status === 'in_progress').map(({ id }) => [id, 'a session'])),
    met: new Set([...others, ...finished].map(({ id }) => id)),
    elsewhere: new Map(),
    finishedEpics: new Set(finished.map(({ id }) => id)),
    quiet: new Map(),
    lines: new Map(),
    isResolvedHere: () => false,
  };
}

export class Readiness {
  readonly rows: Map<string, PlannedRow>;
  private readonly lineages = new Map<string, PlannedRow[]>();
  private readonly openBelow = new Map<string, string[]>();
  private readonly heldBelow = new Map<string, string>();
  private readonly blockers: Map<string, { id: string; by: string }[]>;
  private readonly reached = new Map<string, Set<string>>();
  private readonly moving = new Map<string, boolean>();

  constructor(private readonly facts: ReadinessFacts) {
    this.rows = byId(facts.others.concat(facts.open));
    const blocking = facts.open.filter(({ blocks }) => blocks.length > 0);
    const blocks = blocking.flatMap((row) => row.blocks.map((id) => ({ id, by: row.id })));
    this.blockers = groupBy(blocks, ({ id }) => id);
    for (const { id, parent } of facts.open)
      for (const above of this.lineage(parent ?? ''))
        if (above.id !== id) this.openBelow.get(above.id)?.push(id) ?? this.openBelow.set(above.id, [id]);
    for (const id of facts.holders.keys()) for (const above of this.lineage(id)) this.heldBelow.set(above.id, id);
  }

  /** The row, then its ancestors, nearest first. */
  lineage(id: string): PlannedRow[] {
    let line = this.lineages.get(id);
    if (line) return line;
    line = [];
    for (let row = this.rows.get(id); row && !line.includes(row); row = this.rows.get(row.parent ?? '')) line.push(row);
    this.lineages.set(id, line);
    return line;
  }

  priorityOf(row: ListedRow): number {
    return (this.lineage(row.id).find(({ hasOwnPriority }) => hasOwnPriority) ?? row).priority;
  }

  /** The rows that `--tag` and `--mine` keep. */
  wanted(rows: PlannedRow[], steering: Steering): PlannedRow[] {
    return isSteered(steering) ? rows.filter(({ id }) => isWanted(this.lineage(id), steering, this.facts.me)) : rows;
  }

  /** The user's own first, then the most urgent, the soonest due, the order of the lines, and the oldest. */
  inOrder(rows: PlannedRow[]): PlannedRow[] {
    const { me, lines } = this.facts;
    const ranked = rows.map((row) => ({
      row,
      turn: isAmong(me, assigneesOf(this.lineage(row.id))) ? 0 : 1,
      priority: this.priorityOf(row),
      place: lines.get(row.id)?.place ?? Number.MAX_SAFE_INTEGER,
    }));
    ranked.sort(
      (a, b) =>
        a.turn - b.turn ||
        a.priority - b.priority ||
        compareText(a.row.due ?? '9999', b.row.due ?? '9999') ||
        a.place - b.place ||
        compareText(a.row.created ?? '', b.row.created ?? ''),
    );
    return ranked.map(({ row }) => row);
  }

  /** Null when the open row is ready: for this user, or with `isForAnyone` for whoever it is assigned to. */
  waitOf(row: ListedRow, isForAnyone = false): Wait | null {
    const { id, status, type } = row;
    const { holders, finishedEpics } = this.facts;
    const line = this.openLineage(id);
    if (status === 'merge_ready') return { reason: 'unmerged' };
    if (status !== 'paused' && status !== 'queued' && status !== 'in_progress' && !(isEpic(row) && isUntriaged(row)))
      return { reason: 'stopped', row: id, status };
    const stop = this.holdAmong(line) ?? this.stopAbove(id, line);
    if (stop) return stop;
    const open = this.openBelow.get(id);
    if (open) return { reason: 'open-children', open };
    if (finishedEpics.has(id)) return { reason: 'to-close' };
    const below = this.heldBelow.get(id);
    if (below || status === 'in_progress')
      return { reason: 'held', row: below ?? id, holder: holders.get(below ?? id) ?? null };
    if (type !== null && type !== 'task') return { reason: 'no-task', type };
    if (this.facts.isResolvedHere(id)) return { reason: 'resolved-here' };
    return this.waitForOthers(id, line, this.needsOf(id), isForAnyone);
  }

  quietOf(id: string): Quiet | undefined {
    return this.facts.quiet.get(id);
  }

  /** Whether a bare `pull` may take the row over: an agent's claim on it is quiet, and nothing else holds it up. */
  isLeftToTake(id: string): boolean {
    return this.quietOf(id)?.isAgents === true && this.waitBehindClaim(id) === null;
  }

  /** What a claimed row would wait for without its claim. Its family goes with it. */
  private waitBehindClaim(id: string): Wait | null {
    const line = this.openLineage(id);
    const needs = this.needsOf(id).filter((need) => !this.openBelow.get(id)?.includes(need.id));
    return this.holdAmong(line.slice(1)) ?? this.stopAbove(id, line) ?? this.waitForOthers(id, line, needs);
  }

  private openLineage(id: string): PlannedRow[] {
    return this.lineage(id).filter((each) => !isClosed(each));
  }

  private holdAmong(rows: PlannedRow[]): Wait | null {
    const { holders } = this.facts;
    const held = rows.find(({ id }) => holders.has(id))?.id;
    return held ? { reason: 'held', row: held, holder: holders.get(held) ?? null } : null;
  }

  private waitForOthers(id: string, line: PlannedRow[], needs: Need[], isForAnyone = false): Wait | null {
    const to = assigneesOf(this.lineage(id));
    if (to.length > 0 && !isForAnyone && !isAmong(this.facts.me, to)) return { reason: 'assigned', to };
    const waits = needs.length > 0 || line.some((each) => each.waitsOutside);
    return waits ? { reason: 'after', needs } : null;
  }

  /** What the row and its ancestors come after. An ancestor's need that itself waits for the row cannot hold it up. */
  needsOf(id: string): Need[] {
    const needs = new Set<string>();
    for (const row of this.lineage(id))
      for (const need of this.unmetOf(row)) if (row.id === id || !this.awaitedBy(need).has(id)) needs.add(need);
    return [...needs].map((need) => ({ id: need, branch: this.facts.elsewhere.get(need) ?? null }));
  }

  /** Whether the row gets further with nobody but the agents and the merges at work. */
  movesByItself(id: string): boolean {
    const row = this.rows.get(id);
    if (!this.moving.has(id)) {
      // Set first, since rows may wait for each other in a ring.
      this.moving.set(id, false);
      if (row && !isClosed(row)) {
        const quiet = this.quietOf(id);
        this.moving.set(
          id,
          quiet ? quiet.isAgents && this.ends(this.waitBehindClaim(id)) : this.ends(this.waitOf(row)),
        );
      }
    }
    return this.moving.get(id) as boolean;
  }

  private ends(wait: Wait | null): boolean {
    switch (wait?.reason) {
      case undefined:
      case 'unmerged':
        return true;
      case 'held':
        return this.quietOf(wait.row) ? this.movesByItself(wait.row) : wait.holder !== null;
      case 'deferred':
        return wait.until !== null;
      case 'after':
        return wait.needs.length > 0 && wait.needs.every(({ id, branch }) => branch !== null || this.movesByItself(id));
      case 'open-children':
        return wait.open.every((id) => this.facts.finishedEpics.has(id) || this.movesByItself(id));
      default:
        return false;
    }
  }

  private stopAbove(id: string, line: PlannedRow[]): Wait | null {
    const { today, lines } = this.facts;
    const stopped = line.find(
      (each) => each.status === 'blocked' || (each.status === 'paused' && !isQueued(each, today)),
    );
    if (stopped?.status === 'blocked') return { reason: 'stopped', row: stopped.id, status: stopped.status };
    if (stopped) return { reason: 'deferred', row: stopped.id, until: dayOf(stopped.deferredUntil ?? '') || null };
    // A line stays `[-]` when its row's date has come.
    const putOff = lines.get(id)?.putOffBy.find((each) => {
      const row = this.rows.get(each ?? '');
      return !row || !hasDeferralEnded(row, today);
    });
    return putOff === undefined ? null : { reason: 'deferred', row: putOff ?? id, until: null };
  }

  /** The row's own dependencies that are not met. */
  private unmetOf(row: PlannedRow): string[] {
    const own = isClosed(row) ? [] : row.dependsOn;
    const blockers = this.blockers.get(row.id)?.map(({ by }) => by);
    return (blockers ? own.concat(blockers) : own).filter((need) => !this.facts.met.has(need));
  }

  /** The row, and all that must be finished before it can be. */
  private awaitedBy(id: string): Set<string> {
    let found = this.reached.get(id);
    if (found) return found;
    found = new Set([id]);
    // A set's iterator also visits what is added on the way.
    for (const each of found) {
      const needs = this.lineage(each).flatMap((row) => this.unmetOf(row));
      for (const next of [...needs, ...(this.openBelow.get(each) ?? [])]) found.add(next);
    }
    this.reached.set(id, found);
    return found;
  }
}

/** Nobody queues an epic on the server, where only its tasks are handed out. */
const isUntriaged = ({ status }: ListedRow): boolean => status === 'inbox' || status === 'ready';
