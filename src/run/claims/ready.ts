// Gathers the facts for the rule of what is ready.
import { attempt, SyncError } from '../../base/errors.js';
import type { ListedRow, PlannedRow } from '../../pkb/backend.js';
import type { Pkb } from '../../pkb/pkb.js';
import { isClosed, OPEN_STATUSES, type Row, surelyAwaitsWork } from '../../pkb/row.js';
import { otherHolder } from '../../plan/claims/holders.js';
import { isResolvedHere } from '../../plan/claims/mirror.js';
import { isEpic, Readiness, type ReadinessFacts, type Wait } from '../../plan/claims/readiness.js';
import { isWanted, type Steering } from '../../plan/claims/steering.js';
import type { Tree } from '../../plan/files/tree.js';
import type { Task } from '../../todo/parse.js';
import type { Context } from '../context.js';
import type { Placed, Repositories } from '../rows/repository.js';
import { codeFinder } from './code-of-needs.js';
import { quietness } from './quiet-claims.js';
import { namesOfUser } from './steering.js';

export interface ReadyRows {
  /** What can be started, in the order in which a bare `pull` takes it. Each has the priority that it inherits. */
  rows: Placed<ListedRow>[];
  /** Each other open row in sight, with why it is not ready. `waitWords` puts that in words. */
  waiting: (Placed<ListedRow> & { wait: Wait })[];
  /** Both of those, in order. */
  placed: Placed<ListedRow>[];
  /** Every open row, in sight or not. */
  listed: PlannedRow[];
  rule: Readiness;
  warnings: string[];
}

export async function readyRows(
  context: Context,
  tree: Tree | null,
  repositories: Repositories,
  steering: Steering = {},
): Promise<ReadyRows> {
  const { rows: open, warnings } = await context.requirePkb().list({ statuses: OPEN_STATUSES, isForPlanning: true });
  const facts = await factsAbout(context, tree, open);
  const rule = new Readiness(facts);
  const wanted = rule.inOrder(open.filter(({ id }) => isWanted(rule.lineage(id), steering, facts.me)));
  const byId = new Map([...facts.others, ...open].map((row) => [row.id, row]));
  const inSight = await repositories.inSight(wanted, byId);
  const result: ReadyRows = { rows: [], waiting: [], placed: inSight, listed: open, rule, warnings };
  for (const placed of inSight) {
    const row = byId.get(placed.id) as PlannedRow;
    const wait = rule.waitOf(row);
    placed.priority = rule.priorityOf(row);
    if (wait) result.waiting.push(Object.assign(placed, { wait }));
    else result.rows.push(placed);
  }
  return result;
}

async function factsAbout(context: Context, tree: Tree | null, open: PlannedRow[]): Promise<ReadinessFacts> {
  const pkb = context.requirePkb();
  const listed = new Map(open.map((row) => [row.id, row]));
  const underWay = open.filter(({ status }) => status === 'in_progress').map(({ id }) => id);
  const claimed = await readAll(pkb, [...underWay, ...context.bindings.boundRows()]);
  const claimant = claimed.length > 0 ? context.claimant() : null;
  const holders = new Map<string, string>();
  const quiet: ReadinessFacts['quiet'] = new Map();
  for (const row of claimed) {
    const holder = claimant && !isClosed(row) && otherHolder(claimant, row);
    if (!holder) continue;
    holders.set(row.id, holder);
    const silence = quietness(context, row);
    if (silence) quiet.set(row.id, silence);
  }

  const others = new Map(claimed.filter(({ id }) => !listed.has(id)).map((row) => [row.id, row]));
  for (let last: PlannedRow[] = [...open, ...others.values()]; last.length > 0; ) {
    const parents = last.flatMap(({ parent }) => (parent && !listed.has(parent) && !others.has(parent) ? parent : []));
    const found = await readAll(pkb, parents);
    for (const row of found) others.set(row.id, row);
    last = found;
  }

  const hasOpenChild = new Set(open.map(({ parent }) => parent));
  const emptied = open.filter((row) => isEpic(row) && !hasOpenChild.has(row.id)).map(({ id }) => id);
  const finishedEpics = new Set<string>();
  for (const epic of await readAll(pkb, emptied)) if ((await pkb.childIds(epic)).length > 0) finishedEpics.add(epic.id);

  const ledger = context.ledger.read();
  return {
    open,
    others: [...others.values()],
    today: context.today,
    me: await namesOfUser(context, open),
    holders,
    quiet,
    finishedEpics,
    ...(await codeOfNeeds(context, tree, listed)),
    lines: linesOf(tree),
    isResolvedHere: (id) => tree?.mayHave(id) === true && isResolvedHere(id, tree, ledger),
  };
}

async function codeOfNeeds(
  context: Context,
  tree: Tree | null,
  listed: Map<string, PlannedRow>,
): Promise<Pick<ReadinessFacts, 'met' | 'elsewhere'>> {
  const open = [...listed.values()];
  const hasWorkBelow = new Set(open.filter((row) => surelyAwaitsWork(row) && !isEpic(row)).map(({ parent }) => parent));
  // The listing settles most of them, with no read.
  const mayHaveCode = (id: string): boolean => {
    const row = listed.get(id);
    return !row || !surelyAwaitsWork(row) || (isEpic(row) && !hasWorkBelow.has(id));
  };
  const ids = open.flatMap(({ id, dependsOn, blocks }) => (blocks.length > 0 ? [id, ...dependsOn] : dependsOn));
  const [met, elsewhere, find] = [new Set<string>(), new Map<string, string>(), codeFinder(context, tree)];
  for (const row of await readAll(context.requirePkb(), ids.filter(mayHaveCode))) {
    const code = await find(row);
    if (code === 'here') met.add(row.id);
    else if (code !== 'unwritten') elsewhere.set(row.id, code.branch);
  }
  return { met, elsewhere };
}

function linesOf(tree: Tree | null): ReadinessFacts['lines'] {
  const putOffBy = (task: Task | null): (string | null)[] =>
    task ? [...(task.state === 'deferred' ? [task.pkbId] : []), ...putOffBy(task.parent)] : [];
  const lines: ReadinessFacts['lines'] = new Map();
  for (const [place, task] of (tree?.tasks ?? []).entries())
    if (task.pkbId !== null && !lines.has(task.pkbId)) lines.set(task.pkbId, { place, putOffBy: putOffBy(task) });
  return lines;
}

/** A row that is missing or damaged is left out, and hides no other. */
async function readAll(pkb: Pkb, ids: string[]): Promise<Row[]> {
  const rows = await pkb.inParallel([...new Set(ids)], async (id) => {
    const row = await attempt(() => pkb.get(id));
    // An old copy cannot tell that a row is missing, and still lists the others.
    if (row instanceof SyncError && row.kind === 'unreachable' && !pkb.isOldCopy) throw row;
    return row && !(row instanceof SyncError) ? [row] : [];
  });
  return rows.flat();
}
