// Keeps the titles of lines and rows together.
import { groupBy } from '../../base/collections.js';
import { attempt, SyncError } from '../../base/errors.js';
import { itemOf } from '../../devlog/entry.js';
import type { Row } from '../../pkb/row.js';
import { changedNames, tagsIn } from '../../plan/claims/steering.js';
import type { Finding } from '../../plan/drift/finding.js';
import type { Fixes } from '../../plan/drift/fixes.js';
import type { Link } from '../../plan/files/link.js';
import type { Tree } from '../../plan/files/tree.js';
import { whatChanged } from '../../plan/rows/title-changes.js';
import { retitleTask } from '../../todo/edit.js';
import { isExtended } from '../../todo/identity.js';
import { readTodo, type Task, type Todo } from '../../todo/parse.js';
import { linkedTask } from '../../todo/select.js';
import { isResolved } from '../../todo/states.js';
import { plainLinesBelow, splitWording, wordingOf } from '../../todo/wording.js';
import type { Context } from '../context.js';
import { editTodo } from '../files/edit-files.js';

export interface Retitling {
  pkbId: string;
  title: string;
  /** The side that took the other's title. */
  changed: 'row' | 'line';
}

export interface TitleReport {
  retitled: Retitling[];
  warnings: string[];
}

/** A commit that links more than this is an import. `sync` compares those. */
const MOST_NEW_LINKS = 20;
const withoutMarks = (text: string): string => text.replace(/\[.\]/g, '');

/** For pre-commit, which contacts no PKB. */
export function noteRewordings(context: Context, committed: string, staged: Todo): void {
  if (!context.pkb || !staged.tasks.some(({ pkbId }) => pkbId !== null)) return;
  // Most commits only tick, and that is seen without parsing the old file.
  const oldLines = new Set(withoutMarks(committed).split(/\r\n?|\n/));
  const isNew = ({ textLine, textLines }: Task): boolean =>
    staged.lines
      .slice(textLine, textLine + textLines)
      .some((line) => !oldLines.has(withoutMarks(line).replace(/\r?\n?$/, '')));
  const changed = staged.tasks.filter((task) => task.pkbId !== null && isNew(task));
  if (changed.length === 0) return;
  const before = new Map(
    readTodo(committed, staged.name, { allowConflicts: true }).tasks.map((task) => [task.key, task]),
  );
  const due = context.titles.due();
  const reworded = changed.flatMap((task) => {
    const [row, old] = [task.pkbId as string, before.get(task.key)];
    // What is added to a title with its tick tells of the work, and is no new title.
    if (!old || (isResolved(task.state) && isExtended(old, task))) return [];
    const was = wordingOf(old.title, row);
    if (was === wordingOf(task.title, row))
      return tagsIn(task.title).some((tag) => !tagsIn(old.title).includes(tag)) ? { row, was: null } : [];
    // Where we reworded the line since the last commit, the user went on from our wording.
    const history = context.titles.read(row);
    const isOurs = history.was.length === 0 && due.includes(row);
    return { row, was: (isOurs && history.agreed.at(-1)) || was };
  });
  const linked = changed
    .filter((task) => !before.has(task.key) && !isResolved(task.state))
    .map(({ pkbId }) => ({ row: pkbId as string, was: null }));
  const unknown =
    linked.length > MOST_NEW_LINKS ? [] : linked.filter(({ row }) => context.titles.read(row).agreed.length === 0);
  context.titles.expect([...reworded, ...unknown]);
}

/** For post-commit, which leaves the lines as they were committed. */
export async function sendRewordings(context: Context, head: Tree): Promise<TitleReport> {
  const due = context.titles.due();
  if (due.length === 0) return { retitled: [], warnings: [] };
  const { failed, retitled, warnings } = await compare(context, head, head.links(due));
  context.titles.setDue(failed);
  return { retitled: retitled.filter(({ changed }) => changed === 'row'), warnings };
}

/** Both ways, for each open line of the work tree. */
export async function syncTitles(context: Context): Promise<TitleReport> {
  const tree = await context.files.read('work');
  const due = new Set(context.titles.due());
  const links = tree.links([...tree.linked.keys(), ...due]);
  const { failed, retitled, warnings } = await compare(
    context,
    tree,
    links.filter((link) => due.has(link.row) || isOpenLine(link)),
  );
  context.titles.setDue(failed.filter((row) => due.has(row)));
  const toLines = retitled.filter(
    ({ changed, pkbId }) =>
      changed === 'line' &&
      tree.links([pkbId]).some((link) => isOpenLine(link) && !tree.at(link.task.file).files.isKept),
  );
  for (const [file, some] of groupBy(toLines, ({ pkbId }) => tree.link(pkbId)?.task.file ?? ''))
    await retitleLines(context.at(file), some);
  return { retitled: [...retitled.filter(({ changed }) => changed === 'row'), ...toLines], warnings };
}

async function retitleLines(context: Context, titles: Pick<Retitling, 'pkbId' | 'title'>[]): Promise<void> {
  if (titles.length === 0) return;
  const agreed = new Map<string, string[]>();
  await editTodo(context, (before) =>
    titles.reduce((todo, { pkbId, title }) => {
      const task = linkedTask(todo, pkbId);
      agreed.set(pkbId, [...(task ? [task.title] : []), title]);
      return task ? retitleTask(todo, task, title) : todo;
    }, before),
  );
  for (const [row, both] of agreed) context.titles.agree(row, ...both.map((title) => wordingOf(title, row)));
  noteOwnRewording(context, [...agreed.keys()]);
}

/** For lines that a command gave their rows' titles, which no commit has yet. */
export function noteOwnRewording({ titles }: Context, rows: string[]): void {
  titles.setDue([...titles.due(), ...rows]);
}

/** For a line that was just made from its row, or a row from its line. */
export function noteAgreement(context: Context, row: Pick<Row, 'id' | 'title'>): void {
  context.titles.agree(row.id, wordingOf(row.title, row.id));
}

const isOpenLine = ({ inTodo, task }: Link): boolean => inTodo.length === 1 && !isResolved(task.state);

/** Retitles the rows whose lines changed. Lines that should follow their rows are only reported. */
async function compare(context: Context, tree: Tree, links: Link[]): Promise<TitleReport & { failed: string[] }> {
  const { pkb, titles } = context;
  const report = { retitled: [] as Retitling[], warnings: [] as string[], failed: [] as string[] };
  if (!pkb) return report;
  const rows = await pkb.inParallel(links, ({ row }) => attempt(() => pkb.get(row)));
  for (const [at, { row: pkbId, task, inTodo, archived }] of links.entries()) {
    const todo = archived && inTodo.length === 0 ? itemOf(archived.entry).todo : tree.at(task.file).todo;
    const settle = async (row: Row | null | undefined, isHeld = false): Promise<void> => {
      if (!row || inTodo.length > 1) return;
      const changed = whatChanged(task.title, row, titles.read(pkbId), plainLinesBelow(todo, task));
      if (changed === 'neither') noteAgreement(context, row);
      if (changed === 'row') report.retitled.push({ pkbId, title: row.title, changed: 'line' });
      if (changed === 'both') report.warnings.push(`${bothChanged(task, row)} \`pkb-sync status\` offers either.`);
      if (changed !== 'line') return;
      if (!isHeld) return pkb.withRow(pkbId, (fresh) => settle(fresh, true));
      const title = splitWording(task.title, pkbId).words;
      await pkb.patch(row, { title });
      await pkb.whenKept(() => titles.agree(pkbId, wordingOf(row.title, pkbId), wordingOf(title, pkbId)));
      await pkb.whenKept(() => report.retitled.push({ pkbId, title, changed: 'row' }));
    };
    const sendTags = async (row: Row | null | undefined, isHeld = false): Promise<void> => {
      const tags = changedNames(row?.tags ?? [], tagsIn(task.title));
      if (!row || inTodo.length !== 1 || tags.length <= row.tags.length) return;
      await (isHeld ? pkb.patch(row, { tags }) : pkb.withRow(pkbId, (fresh) => sendTags(fresh, true)));
    };
    const first = rows[at];
    const failure = first instanceof SyncError ? first : await attempt(() => settle(first).then(() => sendTags(first)));
    if (!(failure instanceof SyncError)) continue;
    report.failed.push(pkbId);
    if (titles.read(pkbId).was.length > 0)
      report.warnings.push(
        `${pkbId} does not have its new title yet. ${failure.problem} \`pkb-sync sync\` tries again.`,
      );
  }
  return report;
}

function bothChanged(task: Task, row: Row): string {
  return `${row.id} was reworded in both places: its line says "${task.title}", and the PKB "${row.title}".`;
}

/** Among the rows that were read anyway. */
export function titleClashes(context: Context, tree: Tree, rows: Row[], fixes: Fixes): Finding[] {
  return rows.flatMap((row): Finding[] => {
    const { id } = row;
    const [task, twin] = tree.linked.get(id) ?? [];
    if (!task || twin || isResolved(task.state) || task.title === row.title) return [];
    const below = plainLinesBelow(tree.at(task.file).todo, task);
    if (whatChanged(task.title, row, context.titles.read(id), below) !== 'both') return [];
    const fix = [
      fixes.run('edit', id, { title: splitWording(task.title, id).words }),
      ...fixes.in([task.file]).thenCommit(fixes.run('edit', id, { title: row.title }), `Retitle ${id}`),
    ];
    return [{ kind: 'retitled', level: 'block', pkbId: id, stamp: row.title, message: bothChanged(task, row), fix }];
  });
}
