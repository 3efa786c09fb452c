import { attempt, SyncError } from '../base/errors.js';
import { printable } from '../base/text.js';
import { policyOf } from '../config/task-files.js';
import { familyOf } from '../pkb/family.js';
import type { Pkb } from '../pkb/pkb.js';
import { goalOf, isClaimed, isClosed, type Row } from '../pkb/row.js';
import type { Binding } from '../plan/claims/binding.js';
import { bindingInSight, isStillHeldBy, otherHolder } from '../plan/claims/holders.js';
import type { LeftBehind } from '../plan/claims/left-behind.js';
import { isResolvedHere, type Mirror, rowsToMirror } from '../plan/claims/mirror.js';
import { type NativeTask, nativeTasks } from '../plan/claims/native-tasks.js';
import type { Steering } from '../plan/claims/steering.js';
import { type HandOff, lastHandOff } from '../plan/completion/hand-off.js';
import { isTicked } from '../plan/files/link.js';
import type { Tree } from '../plan/files/tree.js';
import { notesOf, type RowNote } from '../plan/rows/row-notes.js';
import { placerFor } from '../run/checkpoint/new-lines.js';
import { claimNext } from '../run/claims/claim-next.js';
import { type Claimed, claimRow } from '../run/claims/claim-row.js';
import { giveBack } from '../run/claims/give-back.js';
import { reasonsToWait } from '../run/claims/reasons-to-wait.js';
import { mirrorInFiles } from '../run/claims/write-mirror.js';
import type { Context } from '../run/context.js';
import { markReopened } from '../run/files/bring-back.js';
import { readRecovered, withFiles } from '../run/files/edit-files.js';
import { ownTag, Repositories } from '../run/rows/repository.js';
import { noteAgreement } from '../run/rows/sync-titles.js';
import { noFileHere } from '../store/files.js';
import { linkedTask } from '../todo/select.js';
import type { Colors } from '../view/colors.js';
import { handOffLines, noteLines } from '../view/hand-off.js';
import { takeOverLines } from '../view/quiet.js';
import { changeLines, taskLine } from '../view/tasks.js';
import type { Command } from './command.js';
import { nativeSteps } from './native-steps.js';
import { NothingReady } from './nothing-ready.js';
import { FILE } from './params.js';
import { STEERING } from './steering.js';

interface PullInput extends Steering {
  id?: string | undefined;
  force?: boolean | undefined;
  file?: string | undefined;
}

export interface PullResult {
  pkbId: string;
  title: string;
  goal: string | null;
  handOff: HandOff | null;
  rowNotes: RowNote[];
  session: string;
  /** The row that this session had before, now put aside. */
  replaced: string | null;
  /** What the session that held it has left. */
  takenFrom: LeftBehind | null;
  children: { pkbId: string; title: string; parent: string }[];
  nativeTasks: NativeTask[];
  /** What an agent is to do with its own task list. */
  nativeSteps?: string[];
  warnings: string[];
}

export const pull: Command<PullInput, PullResult> = {
  name: 'pull',
  summary: 'claim a task, and put it in todo.md',
  params: {
    id: { type: 'text', positional: 'optional', value: 'id', help: 'by default the first that `ready` lists' },
    file: FILE,
    force: { type: 'flag', help: 'take it from another session' },
    ...STEERING,
  },
  access: 'writes',
  startsWithWrite: true,
  mustWrite: () => 'state-and-line',
  surveysRows: true,
  tool: {
    description: 'Claim a task and put it in todo.md. With no id, the first that is ready.',
    takesSession: true,
  },
  prepare({ id, tag, mine }) {
    if (id !== undefined && (tag?.length || mine))
      throw new SyncError('usage', '--tag and --mine choose a task, and you named one.', 'Give one or the other.');
    return undefined;
  },
  run,
  render: pullLines,
};

async function run(context: Context, input: PullInput): Promise<PullResult> {
  const inherited = await inheritedRow(context);
  if (inherited === undefined) return pullRow(context, input);
  const resumed = await pullRow(context, { ...input, id: inherited, force: true });
  return (input.id ?? inherited) === inherited ? resumed : pullRow(context, input);
}

/** An earlier session's task in this worktree, which `context` has told this session to carry on. */
async function inheritedRow(context: Context): Promise<string | undefined> {
  const claimant = context.claimant();
  const binding = claimant.own ? undefined : bindingInSight(claimant);
  if (!binding?.row || context.bindings.reminder(claimant.session, claimant.worktree)?.row !== binding.row)
    return undefined;
  const row = await context.requirePkb().get(binding.row);
  return row && isStillHeldBy(binding.session, row) ? row.id : undefined;
}

async function pullRow(context: Context, input: PullInput): Promise<PullResult> {
  const pkb = context.requirePkb();
  const { own } = context.claimant();
  const tree = await readRecovered(context);
  tree.checkReadable();
  if (!policyOf(context.config, context.file) && !tree.link(input.id ?? '')?.inTodo.length) throw noFileHere();
  const ledger = context.ledger.read();
  const isResolved = (row: string): boolean => isResolvedHere(row, tree, ledger);
  const old = await replaceableBinding(own, pkb, tree);
  const wanted = input.id ?? (old?.unfinished ? (old.row ?? undefined) : undefined);
  const oldLink = old?.row && old.row !== wanted ? tree.link(old.row) : null;
  if (oldLink && isTicked(oldLink) && isResolved(oldLink.row)) {
    throw new SyncError(
      'refused',
      `This session's task ${oldLink.row} is ticked but not released.`,
      'Run `pkb-sync release` first.',
    );
  }
  const repositories = await Repositories.seenFrom(context);
  // A claim ends a deferral's date. Given back as `paused`, the row would then never be offered again.
  const claim = (row: Row): Promise<Claimed> =>
    claimRow(
      context,
      row.status === 'paused' && row.deferredUntil !== null ? { ...row, status: 'queued' } : row,
      old,
      input.force === true,
    );
  const { row, record, takenFrom, family, placeWarnings, isLost } = await pkb.transaction(async () => {
    // The claim of a pull that was cut short may never have arrived, and another clone may have the row by now.
    const resumed = input.id === undefined && wanted !== undefined && !input.force ? await pkb.get(wanted) : null;
    const isLost = resumed !== null && (isClosed(resumed) || otherHolder(context.claimant(), resumed) !== null);
    const id = isLost ? undefined : wanted;
    // A pull that was cut short and is now abandoned still has to give back what it was replacing.
    if (old?.unfinished?.replaces && old.row !== id) await giveBack(context, old.unfinished.replaces, old.session);
    const found =
      id === undefined
        ? await claimNext(context, { tree, repositories, steering: input }, claim)
        : await pkb.withRow(id, claim);
    if (!('record' in found)) throw new NothingReady(found, input);
    const { row, record, takenFrom } = found;
    if (record.unfinished?.replaces) await giveBack(context, record.unfinished.replaces, record.session);
    const family = await familyOf(pkb, row);
    return { row, record, takenFrom, family, isLost, placeWarnings: await placeRow(context, repositories, row) };
  });

  const { unfinished, ...finished } = record;
  const replaces = isLost ? undefined : (unfinished?.replaces ?? undefined);
  const plan: Mirror = {
    root: row,
    descendants: rowsToMirror(row, family.descendants, isResolved),
    isRootResolved: isResolved(row.id),
    replaces: replaces?.row,
    place: await placerFor(context),
    isRefresh: old?.row === row.id && !old.unfinished,
  };
  // These rows are open in spite of an earlier tick, which therefore counts no more.
  const reopened = [...(plan.isRootResolved ? [] : [row.id]), ...plan.descendants.map((each) => each.row.id)];
  if (!plan.isRefresh) await context.ledger.record(reopened.map((id) => ({ type: 'reopened', row: id })));
  await withFiles(context, async () => {
    const archived = tree.links(reopened).flatMap((link) => link.archived ?? []);
    const mirrored = await mirrorInFiles(context, tree, plan);
    for (const each of [row, ...plan.descendants.map((below) => below.row)])
      if (linkedTask(mirrored, each.id)?.title === each.title) noteAgreement(context, each);
    await markReopened(context, archived);
  });
  context.bindings.finish(finished, old);

  const native = { nativeTasks: nativeTasks(row, plan.descendants), replaced: replaces?.row ?? null };
  return {
    pkbId: row.id,
    title: row.title,
    goal: goalOf(row),
    handOff: lastHandOff(row),
    rowNotes: notesOf(row),
    session: record.session,
    takenFrom,
    children: plan.descendants.map(({ row: child, parentId }) => ({
      pkbId: child.id,
      title: child.title,
      parent: parentId,
    })),
    ...native,
    ...nativeSteps(context, native, 'shell'),
    warnings: [
      ...placeWarnings,
      ...family.damaged.map((error) => error.message),
      ...(input.id === undefined ? [] : await reasonsToWait(context, tree, row)),
    ],
  };
}

/** academicOps' file serves every repository. Where our pull in another one wrote it, that claim is not ours to end. */
async function replaceableBinding(own: Binding | undefined, pkb: Pkb, tree: Tree): Promise<Binding | undefined> {
  if (!own?.row || own.worktree !== null || tree.link(own.row)) return own;
  const row = await pkb.get(own.row);
  return row && isClaimed(row) ? undefined : own;
}

/** A row with no repository gets this one. The claim stands whether or not that works. */
async function placeRow(context: Context, repositories: Repositories, row: Row): Promise<string[]> {
  const pkb = context.requirePkb();
  const repos = await repositories.of(row);
  if (repos.length > 0)
    return (await repositories.inSight([row])).length > 0
      ? []
      : [`${row.id} belongs to another repository: ${repos.join(', ')}.`];
  const tag = await ownTag(context);
  const failure = await attempt(() => pkb.withRow(row.id, (fresh) => pkb.patch(fresh, { tags: [...fresh.tags, tag] })));
  return failure instanceof SyncError ? [`${row.id} was not tagged ${tag}. ${failure.message}`] : [];
}

function pullLines(
  { pkbId, title: text, goal, handOff, rowNotes, children, replaced, takenFrom, nativeSteps: steps = [] }: PullResult,
  colors: Colors,
): string[] {
  const depths = new Map([[pkbId, 0]]);
  const childLines = children.map((child) => {
    depths.set(child.pkbId, (depths.get(child.parent) ?? 0) + 1);
    return '  '.repeat(depths.get(child.pkbId) ?? 1) + taskLine({ ...child, state: 'active' }, colors);
  });
  return [
    ...changeLines([...(replaced ? [`Put ${replaced} aside`] : []), `Pulled ${pkbId}: ${text}`], colors),
    ...(goal ? [`  ${colors.dim(`Goal: ${printable(goal)}`)}`] : []),
    ...[...(takenFrom ? takeOverLines(takenFrom) : []), ...handOffLines(handOff), ...noteLines(rowNotes)].map(
      (line) => `  ${printable(line)}`,
    ),
    ...childLines,
    ...steps.map(printable),
  ];
}
