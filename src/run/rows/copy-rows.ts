// Copies rows to another PKB. Each step looks before it writes, so that a second run finishes what a first began.

import { mapInParallel } from '../../base/collections.js';
import { digest } from '../../base/ids.js';
import type { NewRow, RowSource } from '../../pkb/backend.js';
import type { Pkb } from '../../pkb/pkb.js';
import { goalOf, type Row } from '../../pkb/row.js';
import { refusalOf } from '../../plan/completion/refusal.js';
import { type Actor, changeRow } from '../completion/change-row.js';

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
  source: RowSource;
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
    onStep?.(`Made ${made.size} of ${rows.length} tasks`);
    const { id, title, priority, hasOwnPriority, assignees } = row;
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
      priority: hasOwnPriority ? priority : undefined,
      assignees,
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
    const why = await target.withRow(idOf(row.id), (copy) => fillIn(target, row, copy));
    if (why) warnings.push(`${row.id} is ${row.status}, but its copy stays open: ${why}`);
    await target.withRow(idOf(row.id), (copy) =>
      target.patch(copy, {
        tags: copy.tags.filter((tag) => tag !== UNFINISHED),
        ...(row.dependsOn.length > 0 && { dependsOn: row.dependsOn.filter(isThere).map(idOf) }),
      }),
    );
    onStep?.(`Copied ${at + 1} of ${unfinished.length} tasks`);
  }
  return {
    copies: rows.map((row) => ({ from: row.id, to: idOf(row.id), isNew: whole.has(row.id) || isUnfinished(row) })),
    warnings,
  };
}

export function isSameRow(row: Row, there: Row): boolean {
  return (
    /[-_][0-9a-f]{8}(?:\.\d+)?$/.test(row.id) || there.title === row.title || there.body.includes(copyLine(row.id))
  );
}

/** Copies carry their claims along, so none of this clone's stands in the way. */
const NOBODY = { session: 'migrate', isNamed: true, worktree: '', branch: null, own: undefined, bindings: [] };

/** The old body goes in whole and last, so that its receipts and its last hand-off read as they did. Says why the copy stays open. */
async function fillIn(target: Pkb, source: Row, copy: Row): Promise<string | undefined> {
  const body = source.body.replace(/^\s*# .*/, '').trim();
  const whole = [copyLine(source.id), body === goalOf(copy) ? '' : body].filter(Boolean).join('\n\n');
  const history = copy.body.includes(copyLine(source.id)) ? null : whole;
  const actor: Actor = { requirePkb: () => target, claimant: () => NOBODY };
  const { hold, intent } = await changeRow(actor, copy, { kind: 'copy', source, history });
  const refusal = hold && refusalOf(hold, copy, intent);
  if (refusal && history !== null) await target.note(copy, history);
  return refusal?.problem;
}
