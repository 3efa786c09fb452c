// Copies rows to another PKB. Each step looks before it writes, so that a second run finishes what a first began.

import { mapInParallel } from '../base/collections.js';
import { attempt, SyncError } from '../base/errors.js';
import { digest } from '../base/ids.js';
import type { NewRow, ReleaseStatus } from '../pkb/backend.js';
import type { Pkb } from '../pkb/pkb.js';
import { goalOf, isClosed, isHandedOff, type Row } from '../pkb/row.js';
import { lastHandOff } from '../plan/row-body.js';

/** On a copy until its last step. A row without it is whole, and may have been worked on since. */
const UNFINISHED = 'pkb-sync:copying';

export function copyLine(id: string): string {
  return `Copied from ${id} (pkb-sync migrate).`;
}

export interface Copy {
  from: string;
  to: string;
  isNew: boolean;
}

export interface Copying {
  source: Pkb;
  target: Pkb;
  /** Parents before their children, each with the tags that its copy gets. */
  rows: Row[];
  /** Rows that are not copied, and that a copy may still name, since the target has them. */
  present: Set<string>;
  onStep?: ((message: string) => void) | undefined;
}

export async function copyRows({
  source,
  target,
  rows,
  present,
  onStep,
}: Copying): Promise<{ copies: Copy[]; warnings: string[] }> {
  const made = new Map<string, Row>();
  const idOf = (id: string): string => made.get(id)?.id ?? id;
  const isThere = (id: string): boolean => made.has(id) || present.has(id);
  const found = new Map(await mapInParallel(rows, async ({ id }) => [id, await target.get(id)] as const));
  // A file names other rows by their old ids.
  const hasClash = rows.some((row) => !isSameRow(row, found.get(row.id) ?? row));
  const whole = new Set<string>();
  for (const row of rows) {
    onStep?.(`Made ${made.size} of ${rows.length} rows`);
    const { id, title, priority } = row;
    const there = found.get(id) ?? null;
    const copy = there || hasClash ? null : await target.copyFile(source, row);
    if (copy) {
      made.set(id, copy);
      whole.add(id);
      continue;
    }
    // The id may be another row's there, and a link to that one would complete the wrong work.
    const draftId = there && !isSameRow(row, there) ? `task_${digest(`${id}\n${title}`).slice(0, 8)}` : id;
    const draft: NewRow = {
      id: draftId,
      title,
      priority,
      type: row.type === 'epic' ? 'epic' : 'task',
      parent: row.parent !== null && isThere(row.parent) ? idOf(row.parent) : undefined,
      goal: goalOf(row) ?? undefined,
      tags: [...row.tags, UNFINISHED],
    };
    // A store that chooses its own ids finds the row that an earlier run made from this draft.
    made.set(id, (draftId === id ? there : await target.get(draftId)) ?? (await target.create(draft)));
  }

  const isUnfinished = ({ id }: Row): boolean => made.get(id)?.tags.includes(UNFINISHED) ?? false;
  const unfinished = rows.filter(isUnfinished);
  const warnings: string[] = [];
  // Children first, since a parent cannot close before them.
  for (const [at, row] of unfinished.toReversed().entries()) {
    const failure = await attempt(() => target.withRow(idOf(row.id), (copy) => fillIn(target, row, copy)));
    if (failure instanceof SyncError) {
      if (failure.kind !== 'refused' || !(await waitsForChildren(target, row, idOf(row.id)))) throw failure;
      warnings.push(`${row.id} is ${row.status}, but its copy stays open: ${failure.problem}`);
    }
    await target.withRow(idOf(row.id), (copy) =>
      target.patch(copy, {
        tags: copy.tags.filter((tag) => tag !== UNFINISHED),
        ...(row.dependsOn.length > 0 && { dependsOn: row.dependsOn.filter(isThere).map(idOf) }),
      }),
    );
    onStep?.(`Copied ${at + 1} of ${unfinished.length} rows`);
  }
  return {
    copies: rows.map((row) => ({ from: row.id, to: idOf(row.id), isNew: whole.has(row.id) || isUnfinished(row) })),
    warnings,
  };
}

/** Whether all that the copy lacks is its closed status, which open rows below it rule out. */
async function waitsForChildren(target: Pkb, row: Row, copyId: string): Promise<boolean> {
  const copy = await target.require(copyId);
  return isClosed(row) && copy.body.includes(copyLine(row.id)) && (await target.openDescendants(copy)).length > 0;
}

export function isSameRow(row: Row, there: Row): boolean {
  return (
    /[-_][0-9a-f]{8}(?:\.\d+)?$/.test(row.id) || there.title === row.title || there.body.includes(copyLine(row.id))
  );
}

/** The old body goes in whole and last, so that its receipts and its last hand-off read as they did. */
async function fillIn(target: Pkb, row: Row, copy: Row): Promise<void> {
  const body = row.body.replace(/^\s*# .*/, '').trim();
  const history = [copyLine(row.id), body === goalOf(copy) ? '' : body].filter(Boolean).join('\n\n');
  const hasHistory = copy.body.includes(copyLine(row.id));
  if (!hasHistory && isHandedOff(row)) {
    await target.release(copy, {
      status: row.status as ReleaseStatus,
      summary: row.summary ?? row.title,
      evidence: history,
      sessionId: row.sessionId ?? 'migrate',
      followUps: [],
      branch: row.branch ?? undefined,
      prUrl: row.prUrl ?? undefined,
      reason: row.status === 'review' ? (lastHandOff(row)?.reason ?? 'It was in review.') : undefined,
    });
    return;
  }
  if (!hasHistory && row.status === 'done' && (await target.openDescendants(copy)).length === 0)
    return target.complete(copy, history);
  if (!hasHistory) await target.note(copy, history);
  if (copy.status === row.status || isClosed(copy) || isHandedOff(row)) return;
  if (row.status === 'done') return target.complete(copy, copyLine(row.id));
  if (row.status === 'cancelled') return target.cancel(copy);
  if (row.status === 'in_progress' && row.sessionId) return target.claim(copy, row.sessionId, row.claim ?? undefined);
  await target.giveBack(copy, row.status);
}
