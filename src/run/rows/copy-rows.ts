// Copies rows to another PKB. Each step looks before it writes, so that a second run finishes what a first began.

import { mapInParallel } from '../../base/collections.js';
import { digest } from '../../base/ids.js';
import type { NewRow, RowSource } from '../../pkb/backend.js';
import { noteText } from '../../pkb/history/write.js';
import type { Pkb } from '../../pkb/pkb.js';
import { goalOf, type Row } from '../../pkb/row.js';
import { changedNames } from '../../plan/claims/steering.js';
import { refusalOf } from '../../plan/completion/refusal.js';
import { type Actor, changeRow } from '../completion/change-row.js';

/** On a copy until its last step. A row without it is whole, and may have been worked on since. */
const UNFINISHED = 'pkb-sync:copying';

export const isUnfinished = ({ tags }: Row): boolean => tags.includes(UNFINISHED);

export function copyLine(id: string): string {
  return `Copied from ${id} (pkb-sync migrate).`;
}

export interface Copy {
  from: string;
  to: string;
  isNew: boolean;
}

export interface Copying {
  source: Pick<RowSource, 'readFile'>;
  target: Pkb;
  /** Parents before their children, each with the tags that its copy gets. */
  rows: Row[];
  /** Rows that are not copied, and that a copy may still name, since the target has them. */
  present: Set<string>;
  /** The rows come from no PKB, so each body is a description and holds no history. */
  areNew?: boolean;
  onStep?: ((message: string) => void) | undefined;
}

export async function copyRows({
  source,
  target,
  rows,
  present,
  areNew = false,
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
    const { id, title } = row;
    const there = found.get(id) ?? null;
    const copy = there || hasClash ? null : await target.copyFile(source, row);
    if (copy) {
      made.set(id, copy);
      whole.add(id);
      continue;
    }
    // The id may be another row's there, and a link to that one would complete the wrong work.
    const draftId = there && !isSameRow(row, there) ? `task_${digest(`${id}\n${title}`).slice(0, 8)}` : id;
    // `create` may be several requests, of which the first makes all of such a row.
    const isPlain = areNew && isPlainRow(row) && textsOf(target, row).length === 1;
    const draft: NewRow = {
      ...draftOf(row),
      id: draftId,
      parent: row.parent !== null && isThere(row.parent) ? idOf(row.parent) : undefined,
      ...(areNew
        ? { description: textsOf(target, row)[0], project: row.project ?? undefined }
        : { goal: goalOf(row) ?? undefined }),
      tags: isPlain ? row.tags : [...row.tags, UNFINISHED],
    };
    // A store that chooses its own ids finds the row that an earlier run made from this draft.
    made.set(id, (draftId === id ? there : await target.get(draftId)) ?? (await target.create(draft)));
  }

  const isDue = ({ id }: Row): boolean => isUnfinished(made.get(id) as Row);
  const unfinished = rows.filter(isDue);
  const warnings: string[] = [];
  // Children first, since a parent cannot close before them.
  for (const [at, row] of unfinished.toReversed().entries()) {
    const why = await target.withRow(idOf(row.id), (copy) => (areNew ? fillInNew : fillIn)(target, row, copy));
    if (why) warnings.push(`${row.id} is ${row.status}, but its copy stays open: ${why}`);
    await target.withRow(idOf(row.id), (copy) =>
      target.patch(copy, {
        tags: changedNames(copy.tags, row.tags, [UNFINISHED]),
        ...(copy.assignees.length === 0 && row.assignees.length > 0 && { assignees: row.assignees }),
        ...(row.dependsOn.length > 0 && {
          dependsOn: [...new Set([...copy.dependsOn, ...row.dependsOn.filter(isThere).map(idOf)])],
        }),
      }),
    );
    onStep?.(`Copied ${at + 1} of ${unfinished.length} tasks`);
  }
  return {
    copies: rows.map((row) => ({ from: row.id, to: idOf(row.id), isNew: whole.has(row.id) || isDue(row) })),
    warnings,
  };
}

export function draftOf({ id, title, type, priority, hasOwnPriority, assignees, tags }: Row): NewRow {
  return {
    id,
    title,
    type: type === 'epic' ? 'epic' : 'task',
    priority: hasOwnPriority ? priority : undefined,
    assignees,
    tags,
  };
}

const isPlainRow = ({ status, dependsOn, assignees, tags }: Row): boolean =>
  status === 'queued' && dependsOn.length + assignees.length === 0 && tags.length <= 1;

const partLead = (at: number): string => `The description, part ${at + 1}:`;

/** A new row's description, and then as notes what the store has no room for in it. */
function textsOf({ limits: { longestText = Infinity } }: Pkb, { body }: Row): string[] {
  if (body.length <= longestText) return [body];
  // Half, since escapes make a text longer.
  const pieces = body.match(new RegExp(`[^]{1,${Math.floor(longestText / 2) - 50}}`, 'gu')) ?? [];
  return pieces.map((piece, at) => (at === 0 ? piece : `${partLead(at)}\n\n${piece}`));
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
  return copyStatus(target, source, copy, history);
}

/** Somebody may have claimed or closed the row since a run that was cut short. */
async function fillInNew(target: Pkb, source: Row, copy: Row): Promise<string | undefined> {
  for (const [at, text] of textsOf(target, source).entries())
    if (at > 0 && !copy.body.includes(partLead(at))) await target.note(copy, noteText(text));
  return copy.status === 'queued' ? copyStatus(target, source, copy, null) : undefined;
}

async function copyStatus(target: Pkb, source: Row, copy: Row, history: string | null): Promise<string | undefined> {
  const actor: Actor = { requirePkb: () => target, claimant: () => NOBODY };
  const { hold, intent } = await changeRow(actor, copy, { kind: 'copy', source, history });
  const refusal = hold && refusalOf(hold, copy, intent);
  if (refusal && history !== null) await target.note(copy, history);
  return refusal?.problem;
}
