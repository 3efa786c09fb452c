// Gathers the facts for the rule of what is ready.
import { byId } from '../../base/collections.js';
import { attempt, SyncError } from '../../base/errors.js';
import type { ListedRow, PlannedRow } from '../../pkb/backend.js';
import type { Pkb } from '../../pkb/pkb.js';
import { isClosed, OPEN_STATUSES, type Row, surelyAwaitsWork } from '../../pkb/row.js';
import { otherHolder } from '../../plan/claims/holders.js';
import { isResolvedHere } from '../../plan/claims/mirror.js';
import { isEpic, Readiness, type ReadinessFacts } from '../../plan/claims/readiness.js';
import type { Steering } from '../../plan/claims/steering.js';
import type { Tree } from '../../plan/files/tree.js';
import type { Task } from '../../todo/parse.js';
import type { Context } from '../context.js';
import type { Placed, Repositories } from '../rows/repository.js';
import { codeFinder } from './code-of-needs.js';
import { quietness } from './quiet-claims.js';
import { namesOfUser } from './steering.js';

export interface OpenRows {
  /** Every open row, of any repository. */
  listed: PlannedRow[];
  rule: Readiness;
  warnings: string[];
}

export interface Queue extends OpenRows {
  /** Those in sight, ready or not, in the order in which a bare `pull` tries them. Each has the priority that it inherits. */
  placed: Placed<ListedRow>[];
}

export async function openRows(context: Context, tree: Tree | null): Promise<OpenRows> {
  const { rows, warnings } = await context.requirePkb().list({ statuses: OPEN_STATUSES, isForPlanning: true });
  return { listed: rows, rule: new Readiness(await factsAbout(context, tree, rows)), warnings };
}

export async function queueOf(
  context: Context,
  tree: Tree | null,
  repositories: Repositories,
  steering: Steering = {},
): Promise<Queue> {
  const open = await openRows(context, tree);
  const { listed, rule } = open;
  const placed = await repositories.inSight(rule.inOrder(rule.wanted(listed, steering)), rule.rows);
  for (const row of placed) row.priority = rule.priorityOf(row);
  return { ...open, placed };
}

/** What can be started. Each row is judged only when it is asked for, since most callers want the first. */
export function* readyIn({ placed, rule }: Queue): Generator<Placed<ListedRow>, void> {
  for (const row of placed) if (!rule.waitOf(row)) yield row;
}

async function factsAbout(context: Context, tree: Tree | null, open: PlannedRow[]): Promise<ReadinessFacts> {
  const pkb = context.requirePkb();
  const listed = byId(open);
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

  const others = byId(claimed.filter(({ id }) => !listed.has(id)));
  const hasOpenChild = parentsOf(open);
  for (let parents = [...hasOpenChild, ...parentsOf([...others.values()])]; parents.length > 0; ) {
    const found = await readAll(
      pkb,
      parents.filter((id) => !listed.has(id) && !others.has(id)),
    );
    for (const row of found) others.set(row.id, row);
    parents = [...parentsOf(found)];
  }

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
  const hasWorkBelow = parentsOf(open.filter((row) => surelyAwaitsWork(row) && !isEpic(row)));
  // The listing settles most of them, with no read.
  const mayHaveCode = (id: string): boolean => {
    const row = listed.get(id);
    return !row || !surelyAwaitsWork(row) || (isEpic(row) && !hasWorkBelow.has(id));
  };
  const ids = open
    .filter(({ dependsOn, blocks }) => dependsOn.length + blocks.length > 0)
    .flatMap(({ id, dependsOn, blocks }) => (blocks.length > 0 ? [id, ...dependsOn] : dependsOn));
  const [met, elsewhere, find] = [new Set<string>(), new Map<string, string>(), codeFinder(context, tree)];
  for (const row of await readAll(context.requirePkb(), ids.filter(mayHaveCode))) {
    const code = await find(row);
    if (code === 'here') met.add(row.id);
    else if (code !== 'unwritten') elsewhere.set(row.id, code.branch);
  }
  return { met, elsewhere };
}

function parentsOf(rows: PlannedRow[]): Set<string> {
  return rows.reduce((parents, { parent }) => (parent ? parents.add(parent) : parents), new Set<string>());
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
