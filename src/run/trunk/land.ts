import { mapInParallel } from '../../base/collections.js';
import type { Entry } from '../../devlog/entry.js';
import { mayHoldResolved, tickedLines } from '../../plan/checkpoint/past-ticks.js';
import { mayLand } from '../../plan/completion/ledger.js';
import { mayHaveLostTicks } from '../../plan/drift/concerns.js';
import type { Link } from '../../plan/files/link.js';
import type { Tree } from '../../plan/files/tree.js';
import { mayUndoCommit, REVERT_WORDS } from '../../plan/trunk/reverts.js';
import { keyOf } from '../../todo/key.js';
import { vanishedOnTrunk } from '../checkpoint/vanished-ticks.js';
import { openRows } from '../completion/old-ticks.js';
import { reconcile } from '../completion/reconcile.js';
import type { Context } from '../context.js';
import { cancelDecided } from './cancel-decided.js';
import type { Landed } from './landed.js';
import { lineChanges, RECENT_CHANGES, span, tickedBy } from './line-history.js';
import { revertedCommits } from './reverted-commits.js';
import { queueReverted } from './reverts.js';

/** A push that has not moved the trunk after this long was refused. */
const PUSH_LASTS_MS = 10 * 60_000;

/**
 * Brings rows up to date with the team's trunk. It looks at this clone's own ticks that wait for it, at what a noted
 * push brought, and at what is new `since` a commit, or at `all`. It writes no tracked file, and blocks no push.
 */
export async function land(context: Context, since: string | 'all' | null): Promise<Landed> {
  const landed: Landed = { echoes: [], cancelled: [], reverted: [], warnings: [] };
  const { pkb, trunk, pushNote } = context;
  const own = context.ledger
    .read()
    .data.echoes.filter((record) => mayLand(record) || (record.outcome === 'claimed' && record.commit));
  const push = pushNote.read();
  if (!pkb || (since === null && !push && own.length === 0)) return landed;
  const [tip, tree] = [await trunk.tip(), await trunk.tree()];
  const hasMoved = push !== null && tip !== push.over;
  const starts = [...(since === null ? [] : [since]), ...(hasMoved ? [push.over ?? 'all'] : [])];

  if (tip && tree) {
    const befores = await Promise.all(starts.map((start) => (start === 'all' ? undefined : trunk.treeAt(start))));
    const fresh = [...new Set(befores.flatMap((before) => tree.history.addedSince(before ? [before.history] : [])))];
    const isWholeTrunk = starts.includes('all');
    const spans = await spansOf(context, tip, starts);
    for (const start of spans) await queueReverted(context, start, landed);
    const listed = spans.includes(null) ? await openRows(context) : undefined;
    const open = isWholeTrunk ? listed : undefined;
    // Before the ticks, since a parent waits for its cancelled children too.
    await cancelDecided(context, tree, fresh, landed, open);
    const bare = starts.length === 0 ? [] : tickedLines(tree);
    // A tick that went and came back looks unchanged from here, while another clone may have seen it go.
    const changes = await mapInParallel(starts, async (start) =>
      start === 'all'
        ? []
        : lineChanges(context, { ...span(tip, start), isTicked: true, isOwnLine: true, devlog: 'too' }),
    );
    const { restored = [] } = listed && !isWholeTrunk ? await revertedCommits(context, tip) : {};
    const brought = [
      ...restored.flatMap(({ row }) => (listed?.has(row) ? row : [])),
      ...changes
        .flat()
        .flatMap(tickedBy)
        .filter((row) => tree.tickOf(row)),
      ...tree.rowsIn(fresh),
      ...bare.filter((row) => befores.some((before) => before?.link(row)?.task.state !== 'done')),
    ];
    // Most hand-offs still wait, and that shows without parsing the trunk's task files.
    const hasTicks = tree.names.some((name) => mayHoldResolved(tree.at(name).files.todo));
    const mayHaveLanded = (row: string): boolean => hasTicks || tree.archivedAs({ key: keyOf(row, '') }).length > 0;
    const rows = [...new Set([...brought, ...own.map(({ row }) => row).filter(mayHaveLanded)])];
    const mayBeOpen = (row: string): boolean => !listed || listed.mayLack === true || listed.has(row);
    const vanished: Link[] = [];
    for (const start of spans) vanished.push(...(await vanishedOnTrunk(context, start, mayBeOpen)));
    const doubted = open ?? new Set([...brought, ...vanished.map(({ row }) => row)]);
    const occasion = { commit: tip, branch: await trunk.name() };
    landed.echoes = await reconcile(
      context,
      tree,
      { landed: rows, vanished, isWholeTrunk, doubted, waiting: 'parents' },
      occasion,
    );
  }
  if (push && (hasMoved || !(context.now().getTime() - push.at.getTime() < PUSH_LASTS_MS))) pushNote.remove();
  return landed;
}

/** Where to look from. Null is the recent past, since a revert may be of any commit in it. */
async function spansOf({ commits }: Context, tip: string, starts: string[]): Promise<(string | null)[]> {
  const known = starts.filter((start) => start !== 'all');
  const said = await mapInParallel(known, (start) => commits.mentioning(tip, REVERT_WORDS, RECENT_CHANGES, [start]));
  const looksBack = known.length < starts.length || said.flat().some(({ message }) => mayUndoCommit(message));
  return looksBack ? [...known, null] : known;
}

/**
 * Notes a push of this tree to the trunk, unless all that it brings are its own ticks, whose rows are closed.
 * `hasHiddenWork`: its commits may tick or revert what the tree does not show.
 */
export async function expectLanding(
  context: Context,
  tree: Tree,
  pushed: Set<string>,
  hasHiddenWork = false,
): Promise<void> {
  const [over, before, ledger] = [await context.trunk.tip(), await context.trunk.tree(), context.ledger.read()];
  const fresh: Entry[] = tree.history.addedSince(before ? [before.history] : []);
  const isOver = (row: string): boolean => {
    const link = tree.tickOf(row);
    const record = link ? ledger.recordFor(link) : undefined;
    return !link || (record?.outcome === 'completed' && pushed.has(record.commit ?? ''));
  };
  const newBare = tickedLines(tree).filter((row) => before?.link(row)?.task.state !== 'done');
  const bringsWork =
    hasHiddenWork ||
    fresh.some(({ meta }) => meta.cancels) ||
    ![...tree.rowsIn(fresh), ...newBare].every(isOver) ||
    (before !== undefined && mayHaveLostTicks(before, tree));
  if (context.pkb && bringsWork) context.pushNote.write({ over, at: context.now() });
}
