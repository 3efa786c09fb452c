// A mixed `git reset` keeps a commit's changes only in files that are checked out. With the devlog outside a sparse cone,
// todo.md then stays without its archived tasks, and only the commit that was reset away has their entries.
// A hook restores them at once. Where it did not run they are found by the reflog, which does not tell mixed from hard.
import { policyOf } from '../../config/task-files.js';
import { itemOf, ownPart } from '../../devlog/entry.js';
import { devlogsWith } from '../../plan/checkpoint/follow-moves.js';
import { entriesAdded, type FiledEntry } from '../../plan/checkpoint/moves.js';
import { nameOf } from '../../plan/drift/finding.js';
import type { Tree } from '../../plan/files/tree.js';
import { setState } from '../../todo/edit.js';
import { findByTitle, keyCounter } from '../../todo/identity.js';
import { insertItem } from '../../todo/insert.js';
import type { Task } from '../../todo/parse.js';
import type { Context } from '../context.js';
import { readRevisions } from '../files/revisions.js';
import { type Reset, unsettledResets } from './resets.js';

export interface Discarded {
  /** The reset left their work in place. */
  entries: FiledEntry[];
  /** The reset may have been hard, so their ticks may be false by now. */
  inDoubt: FiledEntry[];
}

const keyIn = ({ entry }: FiledEntry): string => itemOf(entry).tasks[0]?.key ?? '';

/** Whether the newer tree has fewer lines for an entry's task. */
function losesLine(older: Tree | undefined, newer: Tree | undefined): (filed: FiledEntry) => boolean {
  const [before, after] = [keyCounter(older?.tasks ?? []), keyCounter(newer?.tasks ?? [])];
  return (filed) => before(keyIn(filed)) > after(keyIn(filed));
}

/** The entries that a reset discarded while their tasks stayed out of the task files. */
export async function findDiscarded(context: Context): Promise<Discarded> {
  const { checkout, repo, files } = context;
  const resets = repo.head && checkout.mayBeSparse ? await unsettledResets(context) : [];
  if (resets.length === 0) return { entries: [], inDoubt: [] };
  const [head, work] = await Promise.all([files.read('head', true), files.read('work', true)]);
  const inWork = keyCounter(work.tasks);
  const dropsLine = head.tasks.some(({ key }) => inWork(key) === 0);
  const found: Discarded[] = [];
  for (const reset of resets) if (dropsLine || !reset.isPast) found.push(await discardedBy(context, reset, head, work));

  // A tick that was undone twice has two entries, and the later one counts.
  const last = new Map(
    found.flatMap((each) => [...each.entries, ...each.inDoubt].map((filed) => [keyIn(filed), each])),
  );
  const latest = (kind: keyof Discarded): FiledEntry[] =>
    found.flatMap((each) => each[kind].filter((filed) => last.get(keyIn(filed)) === each));
  return { entries: latest('entries'), inDoubt: latest('inDoubt') };
}

async function discardedBy(context: Context, reset: Reset, head: Tree, work: Tree): Promise<Discarded> {
  const { commits, checkout, repo } = context;
  const { next, isPast, hasSwitched } = reset;
  const revisions = [reset.undone, reset.target, ...(next ? [next.before, next.commit] : [])];
  const [undone, target, before, after] = (await readRevisions(context, revisions)) as [Tree, Tree, Tree?, Tree?];
  const wasBack = losesLine(after, undone);
  const missing = missingEntries(undone, target, work).filter(
    (filed) => !checkout.isOnDisk(filed.path) && (reset.mayBeStashed || !wasBack(filed)),
  );
  if (missing.length === 0) return { entries: [], inDoubt: [] };

  const isHere =
    !isPast && (!hasSwitched || (await commits.leadsTo(next?.commit ?? reset.target, repo.head as string)));
  const [leavesNow, leftThen, hadLine] = [losesLine(head, work), losesLine(before, after), losesLine(target, undone)];
  const hasLeft = (filed: FiledEntry): boolean => leavesNow(filed) || (isHere && leftThen(filed));
  // No other commit has the line of a task that the undone ones both wrote and ticked.
  const lost = missing.filter((filed) => hasLeft(filed) || (isHere && !hadLine(filed)));
  const changes = lost.length > 0 ? await fateOfChanges(context, reset, undone) : 'gone';
  const neverCameBack = !isPast && lost.some((filed) => hasLeft(filed) && !wasBack(filed));
  return changes === 'kept' || (changes === 'unclear' && neverCameBack)
    ? { entries: lost, inDoubt: [] }
    : { entries: [], inDoubt: lost };
}

/** The undone entries whose tasks have neither a line nor another entry. */
function missingEntries(undone: Tree, target: Tree, work: Tree): FiledEntry[] {
  const isBack = losesLine(work, undone);
  const archivedSince = work.history.tasks(work.history.addedSince([target.history]));
  const logged = keyCounter(archivedSince.map(({ task }) => task));
  return entriesAdded(undone, [target]).flatMap((filed) => {
    const [key, { meta }] = [keyIn(filed), filed.entry];
    return key === '' || meta.kept || isBack(filed) || logged(key) > 0 || work.hasEntry(meta.id)
      ? []
      : { ...filed, entry: ownPart(filed.entry) };
  });
}

/** What became of the undone commits' changes to other files. A hard reset keeps none. */
async function fateOfChanges(
  { fileLog, checkout, files }: Context,
  { undone, target }: Reset,
  { names }: Tree,
): Promise<'kept' | 'gone' | 'unclear'> {
  const [changed, sinceUndone, sinceTarget] = await Promise.all([
    fileLog.differing(undone, target),
    fileLog.differing(undone),
    fileLog.differing(target),
  ]);
  const taskFiles = names.map((name) => files.locateOr(name));
  const others = changed.filter((path) => !taskFiles.includes(path) && checkout.isOnDisk(path));
  const [notAsUndone, notAsTarget] = [new Set(sinceUndone), new Set(sinceTarget)];
  if (others.some((path) => !notAsUndone.has(path))) return 'kept';
  return others.length > 0 && others.every((path) => !notAsTarget.has(path)) ? 'gone' : 'unclear';
}

/** Puts them in the work tree's devlog, as the reset would have left it inside the cone. Gives back warnings. Needs the worktree lock. */
export async function restoreDiscarded(context: Context): Promise<string[]> {
  const { entries, inDoubt } = await findDiscarded(context);
  if (entries.length > 0)
    await context.files.write({ devlogs: devlogsWith(await context.files.read('work', 'todo'), entries) });
  return inDoubt.length > 0 ? putBackOpen(context, inDoubt) : [];
}

/** An open line loses no text and completes nothing. Each task comes back once, so that it can be deleted. */
async function putBackOpen(context: Context, inDoubt: FiledEntry[]): Promise<string[]> {
  const { resetNotes, config, checkout } = context;
  const ids = resetNotes.putBack();
  const warnings: string[] = [];
  for (const { entry } of inDoubt) {
    const { file = context.file, parent, heading, id } = entry.meta;
    const name = policyOf(config, file) ? file : context.file;
    // Outside the cone, any reset discards a task file's changes.
    if (ids.has(id) || !checkout.isOnDisk(context.files.locateOr(name))) continue;
    const item = itemOf(entry);
    const { text } = setState(item.todo, item.tasks, 'active');
    await context
      .at(name)
      .files.editTodo((todo) => insertItem(todo, text, { parent: findByTitle(todo, parent), heading }));
    resetNotes.notePutBack(id);
    const { pkbId, title } = item.tasks[0] as Task;
    warnings.push(
      `${nameOf(pkbId, title)} is back in ${name}, open and unstaged: a reset took its devlog entry, which is outside the sparse cone. Tick it again, or delete it.`,
    );
  }
  return warnings;
}

/** Restores them during a mixed reset. `staged` is the tree that the index held until then. */
export function restoreUnstaged(context: Context, staged: string): Promise<void> {
  const { checkout, files, journals } = context;
  return journals.locked(async () => {
    const [[before], work] = await Promise.all([readRevisions(context, [staged]), files.read('work')]);
    const filed = missingEntries(before as Tree, work, work).filter(({ path }) => !checkout.isOnDisk(path));
    if (filed.length > 0) await files.write({ devlogs: devlogsWith(work, filed) });
  });
}
