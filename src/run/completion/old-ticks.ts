// A fresh clone, as in CI, has no record of any tick. Reading the row of each would cost more with every task done.
import { attempt, SyncError } from '../../base/errors.js';
import { OPEN_STATUSES } from '../../pkb/row.js';
import { tickIntent } from '../../plan/completion/decide.js';
import { NEEDS_CHILDREN, transition } from '../../plan/completion/transition.js';
import type { Link } from '../../plan/files/link.js';
import type { Context } from '../context.js';

/** How many ticks in a row must need nothing before the older ones are taken for settled. */
const ENOUGH = 20;

/** `mayLack`: the listing failed, or warned that it is not whole. */
export type OpenRows = Set<string> & { mayLack?: boolean };

/** One listing, in place of reading the row of every old tick. A failure shows where a row is really needed. */
export async function openRows({ pkb }: Context): Promise<OpenRows> {
  const listing = await attempt(() => pkb?.list({ statuses: OPEN_STATUSES }));
  const found = listing instanceof SyncError ? undefined : listing;
  return Object.assign(new Set(found?.rows.map(({ id }) => id)), { mayLack: found?.warnings.length !== 0 });
}

/**
 * Of the ticks that `tip` has gathered, those that are `isUnknown` and may have work left, newest first.
 * A tick on an open row counts however old it is, so a missed run is made up for. A closed row can only lack its
 * receipt, and those are read back to where an earlier run has been.
 */
export async function ticksWorthSending(
  context: Context,
  ticks: Link[],
  isUnknown: (link: Link) => boolean,
  tip: string | null,
  listed?: OpenRows,
): Promise<Link[]> {
  const unknown = ticks.filter(isUnknown);
  const open = unknown.length > ENOUGH && (listed ?? (await openRows(context)));
  if (!open || open.mayLack) return unknown;
  const dateOf = ({ archived }: Link): string => archived?.entry.meta.date ?? '';
  const sorted = ticks.toReversed().sort((a, b) => dateOf(b).localeCompare(dateOf(a)));
  const onOpenRows = sorted.filter((link) => isUnknown(link) && open.has(link.row));
  const worth: Link[] = [];
  for await (const some of byArrival(context, onOpenRows, tip)) worth.push(...some);
  const closed = sorted.filter((link) => link.archived && !open.has(link.row));
  for await (const some of byArrival(context, closed, tip)) {
    const read = some.filter(isUnknown);
    const needs = await context.requirePkb().inParallel(read, (link) => needsWrite(context, link));
    // Also those that need nothing, so that this clone remembers them.
    worth.push(...read);
    if (!needs.includes(true)) break;
  }
  return worth;
}

/** A row that cannot be read counts, so that its failure is reported. */
async function needsWrite(context: Context, link: Link): Promise<boolean> {
  const row = await attempt(() => context.requirePkb().get(link.row));
  if (!row || row instanceof SyncError) return row !== null;
  const claimant = context.claimant();
  const plan = transition(tickIntent(link, undefined, {}, claimant.session), row, { claimant });
  return plan === NEEDS_CHILDREN || plan.write !== undefined || plan.hold.reason !== 'closed';
}

/** In groups, the last to be merged first. An entry's own date may be weeks before its merge. */
async function* byArrival({ commits, trunk }: Context, ticks: Link[], tip: string | null): AsyncGenerator<Link[]> {
  const arrived: Link[] = [];
  for (let [left, back] = [ticks, 1]; left.length > 0; back *= 2) {
    const before = await trunk.treeAt(tip && (await commits.resolve(`${tip}~${back}`)));
    const wasThere = (link: Link): boolean => before?.hasEntry(link.archived?.entry.meta.id) === true;
    arrived.push(...left.filter((link) => !wasThere(link)));
    left = left.filter(wasThere);
    while (arrived.length >= ENOUGH) yield arrived.splice(0, ENOUGH);
  }
  yield arrived;
}
