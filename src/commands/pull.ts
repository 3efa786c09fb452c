import { attempt, SyncError } from '../base/errors.js';
import { alreadyClosed, type Pkb } from '../pkb/pkb.js';
import { goalOf, isClaimed, isClosed, type Row } from '../pkb/row.js';
import { isSpokenFor, type Mirror, mirror, rowsToMirror } from '../plan/mirror.js';
import { type NativeTask, nativeTasks } from '../plan/native-tasks.js';
import { isTicked, type Tree } from '../plan/tree.js';
import type { Binding, BindingRecord, Claim } from '../session/binding.js';
import { editTodo, withFiles } from '../sync/checkpoint.js';
import { giveBack, otherHolder, ownBinding, sessionOf } from '../sync/claims.js';
import type { CloneOptions } from '../sync/clone.js';
import { readWorkTree } from '../sync/trees.js';
import { requirePkb, type Workspace, withWorkspace } from '../sync/workspace.js';

export interface PullOptions extends CloneOptions {
  id?: string | undefined;
  force?: boolean | undefined;
}

export interface PullResult {
  pkbId: string;
  title: string;
  goal: string | null;
  session: string;
  /** The row that this session had before, now put aside. */
  replaced: string | null;
  children: { pkbId: string; title: string; parent: string }[];
  nativeTasks: NativeTask[];
  warnings: string[];
}

export function pull(options: PullOptions): Promise<PullResult> {
  return withWorkspace(options, async (workspace) => {
    const pkb = requirePkb(workspace);
    const tree = await withFiles(workspace, () => readWorkTree(workspace));
    tree.checkReadable();
    const ledger = workspace.ledger.read();
    const spokenFor = (row: string): boolean => isSpokenFor(row, tree, ledger);
    const old = await replaceableBinding(workspace, pkb, tree);
    const wanted = options.id ?? (old?.unfinished ? (old.row ?? undefined) : undefined);
    const oldLink = old?.row && old.row !== wanted ? tree.link(old.row) : null;
    if (oldLink && isTicked(oldLink) && spokenFor(oldLink.row)) {
      throw new SyncError(
        'refused',
        `This session's task ${oldLink.row} is ticked but not released.`,
        'Run `pkb-sync release` first.',
      );
    }
    // A pull that was cut short and is now abandoned still has to give back what it was replacing.
    if (old?.unfinished?.replaces && old.row !== wanted) await giveBack(pkb, old.unfinished.replaces, old.session);

    const claim = (row: Row): Promise<Claimed> => claimRow(workspace, pkb, row, old);
    const { row, record } =
      wanted === undefined
        ? await claimMostUrgent(workspace, pkb, spokenFor, claim)
        : await pkb.withRow(wanted, (found) => claim(checkFree(workspace, found, options.force)));

    const { unfinished, ...finished } = record;
    const replaces = unfinished?.replaces ?? undefined;
    if (replaces) await giveBack(pkb, replaces, record.session);
    const family = await pkb.family(row);
    const plan: Mirror = {
      root: row,
      descendants: rowsToMirror(row, family.descendants, spokenFor),
      isRootSpokenFor: spokenFor(row.id),
      replaces: replaces?.row,
      isRefresh: old?.row === row.id && !old.unfinished,
    };
    // These rows are open in spite of an earlier tick, which therefore counts no more.
    const reopened = [...(plan.isRootSpokenFor ? [] : [row.id]), ...plan.descendants.map((each) => each.row.id)];
    if (!plan.isRefresh && reopened.some((id) => ledger.recordsOf(id).length > 0)) {
      await workspace.ledger.update((latest) => {
        for (const id of reopened) latest.withdraw(id);
      });
    }
    await editTodo(workspace, (todo) => mirror(todo, plan));
    workspace.bindings.finish(finished, old);

    return {
      pkbId: row.id,
      title: row.title,
      goal: goalOf(row),
      session: record.session,
      replaced: replaces?.row ?? null,
      children: plan.descendants.map(({ row: child, parentId }) => ({
        pkbId: child.id,
        title: child.title,
        parent: parentId,
      })),
      nativeTasks: nativeTasks(row, plan.descendants),
      warnings: family.damaged.map((error) => error.message),
    };
  });
}

/** academicOps' file serves every repository. Where our pull in another one wrote it, that claim is not ours to end. */
async function replaceableBinding(workspace: Workspace, pkb: Pkb, tree: Tree): Promise<Binding | undefined> {
  const own = ownBinding(workspace);
  if (!own?.row || own.worktree !== null || tree.link(own.row)) return own;
  const row = await pkb.get(own.row);
  return row && isClaimed(row) ? undefined : own;
}

interface Claimed {
  row: Row;
  record: BindingRecord;
}

function checkFree(workspace: Workspace, row: Row, force = false): Row {
  if (isClosed(row)) throw alreadyClosed(row);
  const holder = force ? null : otherHolder(workspace, row);
  if (holder)
    throw new SyncError(
      'refused',
      `${row.id} is held by ${holder}.`,
      `To take it over, run \`pkb-sync pull ${row.id} --force\`.`,
    );
  return row;
}

/** Other pulls race for the same rows, so each is looked at again under its lock. */
async function claimMostUrgent(
  workspace: Workspace,
  pkb: Pkb,
  spokenFor: (row: string) => boolean,
  claim: (row: Row) => Promise<Claimed>,
): Promise<Claimed> {
  for (const id of await pkb.readyIds()) {
    if (spokenFor(id)) continue;
    const claimed = await pkb.withRow(id, async (row) =>
      row.status === 'queued' && !otherHolder(workspace, row) ? claim(row) : null,
    );
    if (claimed) return claimed;
  }
  throw new SyncError(
    'refused',
    'No queued row is free of open dependencies.',
    'Name a row, or create one with `pkb-sync add <title>`.',
  );
}

/** The binding is written first, so that no crash leaves a claim whose earlier status is forgotten. */
async function claimRow(workspace: Workspace, pkb: Pkb, row: Row, old: Binding | undefined): Promise<Claimed> {
  const { bindings, repo } = workspace;
  const session = sessionOf(workspace);
  const holders = bindings.all().filter((binding) => binding.row === row.id);
  const oldClaim: Claim | null = old?.row ? { row: old.row, previousStatus: old.previousStatus } : null;
  const record: BindingRecord = {
    row: row.id,
    previousStatus: holders[0]?.previousStatus ?? (isClaimed(row) ? 'queued' : row.status),
    session,
    worktree: repo.root,
    since: new Date().toISOString(),
    unfinished: { replaces: old?.row === row.id ? (old.unfinished?.replaces ?? null) : oldClaim },
  };
  const undo = bindings.save(record);
  const failure = await attempt(() => pkb.claim(row, session));
  if (failure instanceof SyncError) {
    // After an outage the claim may have landed, so the binding stays for the next pull to finish.
    if (failure.kind !== 'unreachable') undo();
    throw failure;
  }
  for (const holder of holders.filter((each) => each.files[0] !== old?.files[0])) bindings.remove(holder);
  return { row, record };
}
