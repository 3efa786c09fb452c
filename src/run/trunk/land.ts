import { mayHoldResolved } from '../../plan/checkpoint/past-ticks.js';
import { mayLand } from '../../plan/completion/ledger.js';
import type { Link } from '../../plan/files/link.js';
import { keyOf } from '../../todo/key.js';
import { vanishedOnTrunk } from '../checkpoint/vanished-ticks.js';
import { openRows } from '../completion/old-ticks.js';
import { reconcile } from '../completion/reconcile.js';
import type { Context } from '../context.js';
import { cancelDecided } from './cancel-decided.js';
import { type Landed, nothingLanded } from './landed.js';
import { type News, newsSince } from './news.js';
import { revertedCommits } from './reverted-commits.js';
import { queueReverted } from './reverts.js';

/** A push that has not moved the trunk after this long was refused. */
const PUSH_LASTS_MS = 10 * 60_000;

/**
 * Brings rows up to date with the team's trunk. It looks at this clone's own ticks that wait for it, at what a noted
 * push brought, and at what is new `since` a commit, or at `all`. It writes no tracked file, and blocks no push.
 */
export async function land(context: Context, since: string | 'all' | null): Promise<Landed> {
  const landed = nothingLanded();
  const { pkb, trunk, pushNote } = context;
  const own = context.ledger
    .read()
    .data.echoes.filter((record) => mayLand(record) || (record.outcome === 'claimed' && record.commit))
    .map(({ row }) => row);
  const push = pushNote.read();
  if (!pkb || (since === null && !push && own.length === 0)) return landed;
  const [tip, tree] = [await trunk.tip(), await trunk.tree()];
  const hasMoved = push !== null && tip !== push.over;
  const starts = [...(since === null ? [] : [since]), ...(hasMoved ? [push.over ?? 'all'] : [])];

  if (tip && tree) await landNews(context, await newsSince(context, tip, tree, starts), own, landed);
  // All of the trunk is too much for a hook to retry, and `sync` has told its caller.
  for (const start of starts.filter((each) => each !== 'all')) leaveIfUnfinished(context, start, landed);
  if (push && (hasMoved || !(context.now().getTime() - push.at.getTime() < PUSH_LASTS_MS))) pushNote.remove();
  return landed;
}

/** Where a landing looks from. A revision may name no commit, as when git has pruned that during a long outage. */
export async function landingStart({ commits }: Context, revision: string): Promise<string> {
  return revision === 'all' ? revision : ((await commits.resolve(revision)) ?? 'all');
}

/** The ledger retries new ticks. It knows nothing of a revert, a decision to cancel, or an old tick that came back. */
function leaveIfUnfinished({ outbox, pkb }: Context, landsSince: string, landed: Landed): void {
  landed.failure ??= pkb?.outage ?? undefined;
  if (!landed.failure || outbox.all().some((errand) => errand.landsSince === landsSince)) return;
  outbox.add({ landsSince, failure: landed.failure.problem });
}

async function landNews(context: Context, news: News, own: string[], landed: Landed): Promise<void> {
  const { tip, tree, isWholeTrunk, spans } = news;
  for (const start of spans) await queueReverted(context, start, landed);
  const listed = spans.includes(null) ? await openRows(context) : undefined;
  const open = isWholeTrunk ? listed : undefined;
  // Before the ticks, since a parent waits for its cancelled children too.
  await cancelDecided(context, tree, news.entries, landed, open);

  const { restored = [] } = listed && !isWholeTrunk ? await revertedCommits(context, tip) : {};
  const brought = [...restored.flatMap(({ row }) => (listed?.has(row) ? row : [])), ...news.ticked];
  // Most hand-offs still wait, and that shows without parsing the trunk's task files.
  const hasTicks = tree.names.some((name) => mayHoldResolved(tree.at(name).files.todo));
  const mayHaveLanded = (row: string): boolean => hasTicks || tree.archivedAs({ key: keyOf(row, '') }).length > 0;
  const rows = [...new Set([...brought, ...own.filter(mayHaveLanded)])];
  const mayBeOpen = (row: string): boolean => !listed || listed.mayLack === true || listed.has(row);
  const vanished: Link[] = [];
  for (const start of spans) vanished.push(...(await vanishedOnTrunk(context, start, mayBeOpen)));
  const doubted = open ?? new Set([...brought, ...vanished.map(({ row }) => row)]);
  landed.echoes = await reconcile(
    context,
    tree,
    { landed: rows, vanished, isWholeTrunk, doubted, waiting: 'parents' },
    { commit: tip, branch: await context.trunk.name() },
  );
}
